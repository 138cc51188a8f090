// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

abstract contract Shares {
    struct Account {
        uint64 nonce;
        uint192 tokens;
    }

    /// It has the type and the name that balances usually have.
    mapping(address => uint256) balances;
    mapping(address => Account) accounts;
    mapping(address => mapping(address => uint256)) public allowance;
    uint192 supply;

    event Transfer(address indexed from, address indexed to, uint256 amount);
    event Approval(address indexed holder, address indexed spender, uint256 amount);

    function totalSupply() public view returns (uint256) {
        return supply;
    }

    function balanceOf(address holder) public view returns (uint256) {
        return accounts[holder].tokens;
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        emit Approval(msg.sender, spender, amount);
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return move(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        spend(from, amount);
        return move(from, to, amount);
    }

    function spend(address from, uint256 amount) internal virtual {
        if (from != msg.sender) allowance[from][msg.sender] -= amount;
    }

    function move(address from, address to, uint256 amount) internal virtual returns (bool) {
        accounts[from].tokens -= narrow(amount);
        accounts[to].tokens += narrow(amount);
        emit Transfer(from, to, amount);
        return true;
    }

    function create(address to, uint256 amount) internal {
        supply += narrow(amount);
        accounts[to].tokens += narrow(amount);
    }

    function destroy(address from, uint256 amount) internal {
        accounts[from].tokens -= narrow(amount);
        supply -= narrow(amount);
    }

    function narrow(uint256 amount) internal pure returns (uint192) {
        require(amount <= type(uint192).max);
        return uint192(amount);
    }
}

/// Its owner can mint, burn and pause, and hands over in two steps.
contract Coin is Shares {
    address public owner;
    address public pendingOwner;
    bool paused;

    event OwnershipTransferred(address indexed from, address indexed to);

    constructor(string memory name, address admin, uint64 first) {
        require(bytes(name).length > 0 && admin != address(0));
        owner = admin;
        create(admin, first);
    }

    modifier onlyOwner() {
        require(msg.sender == owner);
        _;
    }

    function mint(address to, uint256 amount) external onlyOwner {
        create(to, amount);
    }

    function burn(address from, uint256 amount) external onlyOwner {
        destroy(from, amount);
    }

    function pause(bool isOn) external onlyOwner {
        paused = isOn;
    }

    function transferOwnership(address next) external onlyOwner {
        pendingOwner = next;
    }

    function acceptOwnership() external {
        require(msg.sender == pendingOwner);
        emit OwnershipTransferred(owner, msg.sender);
        (owner, pendingOwner) = (msg.sender, address(0));
    }

    function move(address from, address to, uint256 amount) internal virtual override returns (bool) {
        require(!paused);
        return super.move(from, to, amount);
    }
}

/// A transfer to oneself makes tokens, and anyone can nominate an owner.
contract BadCoin is Coin("Bad", msg.sender, 100) {
    function nominate(address next) external {
        pendingOwner = next;
    }

    function move(address from, address to, uint256 amount) internal override returns (bool) {
        (uint192 mine, uint192 theirs) = (accounts[from].tokens, accounts[to].tokens);
        accounts[from].tokens = mine - narrow(amount);
        accounts[to].tokens = theirs + narrow(amount);
        emit Transfer(from, to, amount);
        return true;
    }
}

interface Receiver {
    function onERC721Received(address, address, uint256, bytes calldata) external returns (bytes4);
}

contract Deed {
    mapping(uint256 => address) owners;
    mapping(uint256 => address) approvals;
    mapping(address => uint256) counts;
    mapping(address => mapping(address => bool)) public isApprovedForAll;

    event Transfer(address indexed from, address indexed to, uint256 indexed id);
    event Approval(address indexed owner, address indexed spender, uint256 indexed id);
    event ApprovalForAll(address indexed owner, address indexed operator, bool isOn);

    function supportsInterface(bytes4 id) external pure returns (bool) {
        return id == 0x80ac58cd || id == 0x01ffc9a7;
    }

    function balanceOf(address owner) external view returns (uint256) {
        require(owner != address(0));
        return counts[owner];
    }

    function ownerOf(uint256 id) public view returns (address owner) {
        require((owner = owners[id]) != address(0));
    }

    function getApproved(uint256 id) external view returns (address) {
        ownerOf(id);
        return approvals[id];
    }

    function approve(address spender, uint256 id) external {
        require(actsFor(ownerOf(id)));
        approvals[id] = spender;
        emit Approval(owners[id], spender, id);
    }

    function setApprovalForAll(address operator, bool isOn) external {
        isApprovedForAll[msg.sender][operator] = isOn;
        emit ApprovalForAll(msg.sender, operator, isOn);
    }

    function transferFrom(address from, address to, uint256 id) public {
        require(from == ownerOf(id) && to != address(0) && (actsFor(from) || approvals[id] == msg.sender));
        move(to, id);
    }

    function safeTransferFrom(address from, address to, uint256 id) external {
        transferFrom(from, to, id);
        if (to.code.length > 0) require(Receiver(to).onERC721Received(msg.sender, from, id, "") == 0x150b7a02);
    }

    function safeTransferFrom(address from, address to, uint256 id, bytes calldata data) external {
        transferFrom(from, to, id);
        if (to.code.length > 0) require(Receiver(to).onERC721Received(msg.sender, from, id, data) == 0x150b7a02);
    }

    function mint(uint256 id) external {
        require(owners[id] == address(0));
        move(msg.sender, id);
    }

    function burn(uint256 id) external {
        require(msg.sender == ownerOf(id));
        move(address(0), id);
    }

    function actsFor(address owner) private view returns (bool) {
        return msg.sender == owner || isApprovedForAll[owner][msg.sender];
    }

    function clear(uint256 id) internal virtual {
        delete approvals[id];
    }

    function move(address to, uint256 id) private {
        if (owners[id] != address(0)) counts[owners[id]]--;
        if (to != address(0)) counts[to]++;
        emit Transfer(owners[id], to, id);
        owners[id] = to;
        clear(id);
    }
}

contract BadDeed is Deed {
    function clear(uint256) internal override {}
}

contract Pool is Shares {
    Shares public immutable asset;

    event Deposit(address indexed sender, address indexed owner, uint256 assets, uint256 shares);
    event Withdraw(address indexed sender, address indexed to, address indexed owner, uint256 assets, uint256 shares);

    constructor(Shares underlying) {
        asset = underlying;
    }

    function totalAssets() public view returns (uint256) {
        return asset.balanceOf(address(this));
    }

    function convertToShares(uint256 assets) public view returns (uint256) {
        return assets * (totalSupply() + 1) / (totalAssets() + 1);
    }

    function convertToAssets(uint256 shares) public view returns (uint256) {
        return shares * (totalAssets() + 1) / (totalSupply() + 1);
    }

    function maxDeposit(address) external pure returns (uint256) {
        return type(uint256).max;
    }

    function maxMint(address) external pure returns (uint256) {
        return type(uint256).max;
    }

    function maxWithdraw(address owner) external view returns (uint256) {
        return convertToAssets(balanceOf(owner));
    }

    function maxRedeem(address owner) external view returns (uint256) {
        return balanceOf(owner);
    }

    function previewDeposit(uint256 assets) public view returns (uint256) {
        return convertToShares(assets);
    }

    function previewMint(uint256 shares) public view returns (uint256) {
        return (shares * (totalAssets() + 1) + totalSupply()) / (totalSupply() + 1);
    }

    function previewWithdraw(uint256 assets) public view virtual returns (uint256) {
        return (assets * (totalSupply() + 1) + totalAssets()) / (totalAssets() + 1);
    }

    function previewRedeem(uint256 shares) public view returns (uint256) {
        return convertToAssets(shares);
    }

    function deposit(uint256 assets, address to) external returns (uint256 shares) {
        enter(to, assets, shares = previewDeposit(assets));
    }

    function mint(uint256 shares, address to) external returns (uint256 assets) {
        enter(to, assets = previewMint(shares), shares);
    }

    function withdraw(uint256 assets, address to, address owner) external returns (uint256 shares) {
        leave(to, owner, assets, shares = previewWithdraw(assets));
    }

    function redeem(uint256 shares, address to, address owner) external returns (uint256 assets) {
        leave(to, owner, assets = previewRedeem(shares), shares);
    }

    function enter(address to, uint256 assets, uint256 shares) private {
        require(asset.transferFrom(msg.sender, address(this), assets));
        create(to, shares);
        emit Deposit(msg.sender, to, assets, shares);
    }

    function leave(address to, address owner, uint256 assets, uint256 shares) private {
        spend(owner, shares);
        destroy(owner, shares);
        require(asset.transfer(to, assets));
        emit Withdraw(msg.sender, to, owner, assets, shares);
    }
}

contract BadPool is Pool {
    constructor(Shares underlying) Pool(underlying) {}

    function previewWithdraw(uint256 assets) public view override returns (uint256) {
        return convertToShares(assets);
    }
}
