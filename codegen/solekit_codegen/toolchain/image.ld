/* One flat image: the entry point first, then code and constants. There is no writable data. */
SECTIONS
{
    . = BASE_ADDRESS;
    .text : {
        KEEP(*(.entry))
        KEEP(*(.text.*_classify))
        *(.text .text.*)
        *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.* .got .got.*)
    }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame* .comment .note*) }
}
