//! Landlock for files, and seccomp for all else.

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule};
use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

/// Where the libraries of a program may lie, and what tells it how much it may use.
const SYSTEM: [&str; 10] = [
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/nix/store",
    "/etc/ld.so.cache",
    "/dev/random",
    "/dev/urandom",
    "/sys/devices/system/cpu",
];

/// None of these changes anything outside the process. `execve` is needed to start it, and keeps the filter.
#[rustfmt::skip]
const HARMLESS: &[libc::c_long] = {
    use libc::*;
    &[
        SYS_brk, SYS_clock_getres, SYS_clock_gettime, SYS_clock_nanosleep, SYS_close, SYS_execve, SYS_exit,
        SYS_exit_group, SYS_faccessat, SYS_fstat, SYS_futex, SYS_getcpu, SYS_getcwd, SYS_getdents64, SYS_getegid,
        SYS_geteuid, SYS_getgid, SYS_getpid, SYS_getrandom, SYS_getrusage, SYS_gettid, SYS_gettimeofday, SYS_getuid,
        SYS_lseek, SYS_madvise, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munmap, SYS_nanosleep, SYS_newfstatat,
        SYS_pread64, SYS_read, SYS_readlinkat, SYS_readv, SYS_restart_syscall, SYS_rseq, SYS_rt_sigaction,
        SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sched_getaffinity, SYS_sched_yield, SYS_set_robust_list,
        SYS_set_tid_address, SYS_statx, SYS_sysinfo, SYS_times, SYS_uname, SYS_write, SYS_writev, SYS_dup,
        #[cfg(target_arch = "x86_64")] SYS_access,
        #[cfg(target_arch = "x86_64")] SYS_arch_prctl,
        #[cfg(target_arch = "x86_64")] SYS_lstat,
        #[cfg(target_arch = "x86_64")] SYS_readlink,
        #[cfg(target_arch = "x86_64")] SYS_stat,
    ]
};

/// Any other call fails as if the kernel lacked it, which is also what makes libc go from `clone3` to `clone`.
fn system_calls() -> Result<BpfProgram, seccompiler::BackendError> {
    let when = |argument: u8, mask: i32, value: i32| {
        let test = SeccompCmpOp::MaskedEq(u64::from(mask as u32));
        SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64)?])
    };
    let writing = libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC;
    let own_flags = [libc::F_GETFD, libc::F_SETFD, libc::F_GETFL].map(|command| when(1, !0, command));
    let mut rules: BTreeMap<_, _> = HARMLESS.iter().map(|&call| (call, Vec::new())).collect();
    rules.extend([
        (libc::SYS_openat, vec![when(2, writing, 0)?]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_open, vec![when(1, writing, 0)?]),
        (libc::SYS_clone, vec![when(0, libc::CLONE_THREAD, libc::CLONE_THREAD)?]),
        (libc::SYS_prlimit64, vec![when(0, !0, 0)?]),
        (libc::SYS_fcntl, own_flags.into_iter().collect::<Result<_, _>>()?),
    ]);
    let otherwise = SeccompAction::Errno(libc::ENOSYS as u32);
    SeccompFilter::new(rules, otherwise, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?.try_into()
}

/// It can then write no file, start or signal no process, and open no socket. On a kernel with Landlock, it can read
/// only the system's libraries and what is `readable`.
pub fn confine(command: &mut Command, readable: &[PathBuf]) -> Result<(), Box<dyn Error>> {
    let filter = system_calls()?;
    let places = SYSTEM.iter().map(PathBuf::from).chain(readable.iter().cloned());
    let files = Ruleset::default().handle_access(AccessFs::from_all(ABI::V1))?.create()?;
    let mut files = Some(files.add_rules(path_beneath_rules(places, AccessFs::from_read(ABI::V1)))?);
    let nothing = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // The terminal's Ctrl-C is for us.
    command.process_group(0);
    // SAFETY: these only make system calls, which touch only the new process.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_CORE, &nothing);
            libc::setrlimit(libc::RLIMIT_FSIZE, &nothing);
            // Whatever our own parent left open.
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC);
            files.take().map(|files| files.restrict_self()).transpose().map_err(|_| io::Error::last_os_error())?;
            seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
        });
    }
    Ok(())
}

/// Of its address space.
pub fn limit_memory(command: &mut Command, bytes: u64) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: this only makes a system call. If that fails, the limit is lower already.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_AS, &limit);
            Ok(())
        });
    }
}
