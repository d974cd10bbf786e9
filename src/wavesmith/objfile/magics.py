"""The first bytes of the files that hold code objects, or what would become one."""

ARCHIVE, THIN_ARCHIVE = b"!<arch>\n", b"!<thin>\n"
PLAIN, COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"  # bundles
PACKAGE = b"\x10\xff\x10\xad"  # what the newer offload driver wraps each image in
BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
