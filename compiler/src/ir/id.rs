//! The indices by which the parts of a module name each other.

index_vec::define_index_type! {
    /// An SSA value or an instruction of a function.
    pub struct Value = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

index_vec::define_index_type! {
    /// A basic block of a function.
    pub struct Block = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

index_vec::define_index_type! {
    /// A stack slot of a function.
    pub struct Slot = u32;
}

index_vec::define_index_type! {
    /// A function of a module. Passes may renumber functions; names are stable.
    pub struct FuncId = u32;
}

index_vec::define_index_type! {
    /// A constant object of a module.
    pub struct DataId = u32;
}
