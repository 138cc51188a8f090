//! A precondition is assumed only for the call that a harness checks. Everything else in a contract is asserted.

#[kani::requires(n > 0)]
#[kani::requires(200 / n > 0)]
#[kani::ensures(|result| *result < n)]
fn previous(mut n: u8) -> u8 {
    n -= 1;
    n
}

#[kani::requires(n < 100)]
fn calls_previous(n: u8) -> u8 {
    previous(n)
}

#[kani::ensures(|result: &Option<u8>| result.is_some())]
fn doubled(n: u8) -> Option<u8> {
    Some(n.checked_mul(2)?)
}

macro_rules! give_up {
    () => {
        return 7
    };
}

#[kani::ensures(|result| *result != 7)]
const fn constant(n: u8, is_hidden: bool) -> u8 {
    const fn zero() -> u8 {
        return 0;
    }
    match n {
        9 if is_hidden => give_up!(),
        9 => return 7,
        _ => zero(),
    }
}

const ZERO: u8 = constant(1, false);

#[kani::recursion]
#[kani::requires(n % 2 == 0 && n < 9)]
fn descend(n: u8) {
    if n > 6 {
        descend(n - 1)
    }
}

#[derive(kani::Arbitrary)]
struct Small(u8);
struct Large(u8);

impl Small {
    #[kani::requires(n < 10)]
    const fn new(n: u8) -> Small {
        Small(n)
    }

    #[cfg_attr(kani, kani::requires(self.0 < 255), kani::modifies(&self.0))]
    #[cfg_attr(kani, kani::ensures(|_| self.0 == old(self.0) + 1))]
    fn add(&mut self, step: u8) {
        self.0 += step
    }
}

impl Large {
    #[kani::requires(n >= 10)]
    fn new(n: u8) -> Large {
        Large(n)
    }
}

#[kani::proof_for_contract(previous)]
fn ok_precondition_is_assumed() {
    previous(kani::any());
}

#[kani::proof]
fn bug_caller_breaks_the_precondition() {
    previous(0);
}

#[kani::proof_for_contract(calls_previous)]
#[kani::stub_verified(previous)]
fn bug_precondition_of_a_callee() {
    calls_previous(kani::any());
}

#[kani::proof_for_contract(descend)]
fn bug_precondition_of_a_recursive_call() {
    descend(kani::any());
}

#[kani::proof_for_contract(doubled)]
fn bug_question_mark() {
    doubled(kani::any());
}

#[kani::proof_for_contract(self::constant)]
fn ok_constant_function() {
    assert_eq!(constant(kani::any_where(|&n| n != 9), kani::any()), ZERO);
}

#[kani::proof_for_contract(constant)]
fn bug_early_return() {
    constant(kani::any(), false);
}

#[kani::proof_for_contract(constant)]
fn unknown_hidden_return() {
    constant(9, true);
}

#[kani::proof_for_contract(previous)]
fn vacuous_precondition_never_holds() {
    previous(0);
}

#[kani::proof_for_contract(previous)]
fn vacuous_never_called() {
    if kani::any::<u8>() / 2 > 127 {
        previous(1);
    }
}

#[kani::proof_for_contract(Small::new)]
fn ok_method() {
    Small::new(kani::any());
}

#[kani::proof_for_contract(Small::new)]
fn unknown_namesake() {
    Large::new(kani::any());
    Small::new(1);
}

#[kani::proof_for_contract(Small::new)]
fn unknown_only_a_namesake() {
    Large::new(kani::any());
}

#[kani::proof]
fn ok_old_value() {
    Small(kani::any::<u8>() / 2).add(1);
}

#[kani::proof_for_contract(Small::add)]
fn bug_old_value() {
    kani::any::<Small>().add(0);
}

#[kani::proof_for_contract(Small::add)]
fn unknown_what_is_modified() {
    kani::any::<Small>().add(1);
}

static LIMITS: [u8; 2] = [1, 2];
static COUNT: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);

#[kani::requires(at < 2)]
#[kani::ensures(|result| result.len() < 3)]
fn filled(at: usize) -> Vec<u8> {
    println!("{at}");
    vec![0; LIMITS[at].into()]
}

#[kani::ensures(|result| *result == 0)]
fn count() -> u8 {
    COUNT.load(std::sync::atomic::Ordering::Relaxed)
}

#[kani::proof_for_contract(filled)]
fn ok_constant_static() {
    filled(kani::any());
}

#[kani::proof_for_contract(count)]
fn unknown_any_state() {
    count();
}

#[kani::requires(n < 10)]
fn small(n: u8) {
    assert!(n < 10);
}

fn wrapper(n: u8) {
    inner::wrapper(n)
}

mod inner {
    #[kani::requires(n == 0)]
    pub fn small(n: u8) {}

    #[kani::requires(n == 0)]
    pub fn wrapper(n: u8) {}
}

#[kani::proof_for_contract(small)]
fn unknown_namesake_in_another_module() {
    inner::small(kani::any());
}

#[kani::proof_for_contract(crate::contracts::small)]
fn ok_whole_path() {
    small(kani::any());
}

#[kani::proof_for_contract(wrapper)]
fn unknown_namesake_without_a_contract() {
    wrapper(kani::any());
}

trait Counted {
    fn counted(&self) -> u8;
}

impl Counted for std::io::Empty {
    fn counted(&self) -> u8 {
        static SEEN: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);
        SEEN.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
    }
}

#[kani::ensures(|result| *result == 0)]
fn first_count() -> u8 {
    std::io::empty().counted()
}

#[kani::proof_for_contract(first_count)]
fn unknown_state_in_an_impl_for_the_library() {
    first_count();
}

struct Digit<T>(T);

impl Digit<u8> {
    #[kani::ensures(|result| *result < 10)]
    fn of(n: u8) -> u8 {
        n
    }

    #[kani::requires(n < 10)]
    fn checked(n: u8) {}
}

impl Digit<u16> {
    #[kani::ensures(|result| *result < 10)]
    fn of(n: u8) -> u8 {
        n % 10
    }

    fn checked(n: u8) {
        Digit::<u8>::checked(n)
    }
}

#[kani::proof_for_contract(Digit::<u8>::of)]
fn unknown_namesake_for_another_type() {
    Digit::<u16>::of(kani::any());
}

#[kani::proof_for_contract(Digit::<u16>::checked)]
fn unknown_wrapper_for_another_type() {
    Digit::<u16>::checked(kani::any());
}

mod renamed {
    use super::doubled as last;

    mod other {
        #[kani::ensures(|result| *result < 10)]
        pub fn last(n: u8) -> u8 {
            n % 10
        }
    }

    #[kani::proof_for_contract(last)]
    fn unknown_alias() {
        other::last(kani::any());
    }
}
