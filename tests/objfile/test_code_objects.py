"""Code objects: beside those of llvm-mc and ld.lld, through the source form, and damaged."""

import io

import msgpack
import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TILE, lines, llvm_object, needs_llvm, run_llvm

import wavesmith

WITH_DATA = lines(
    ".globl k | .protected k | .type k,@function | .p2align 8 | k: | s_getpc_b64 s[0:1]"
    " | s_add_u32 s0, s0, table@rel32@lo+4 | s_addc_u32 s1, s1, table@rel32@hi+12 | s_endpgm"
    " | .rodata | .p2align 6 | .amdhsa_kernel k | .amdhsa_next_free_vgpr 40 | .amdhsa_next_free_sgpr 20"
    " | .amdhsa_group_segment_fixed_size 256 | {} | .end_amdhsa_kernel"
    " | .type table,@object | table: | .long 1, 2, 3 | .size table, 12"
)
SOURCES = [
    *(("gfx942", f".amdhsa_code_object_version {version}\n{TILE}") for version in (4, 5, 6)),
    ("gfx90a", WITH_DATA.format(".amdhsa_accum_offset 8\n.amdhsa_user_sgpr_private_segment_buffer 1")),
    ("gfx950", WITH_DATA.format(".amdhsa_accum_offset 40\n.amdhsa_tg_split 1")),
    ("gfx1100", WITH_DATA.format(".amdhsa_wavefront_size32 1\n.amdhsa_float_round_mode_32 2")),
    ("gfx1200", WITH_DATA.format(".amdhsa_workgroup_processor_mode 0")),
    ("gfx1250", WITH_DATA.format(".amdhsa_system_vgpr_workitem_id 2")),
]
each_source = pytest.mark.parametrize(("target", "source"), SOURCES, ids=[target for target, _ in SOURCES])


def as_a_loader_sees(data):
    """With no addresses, since those are the linker's to choose."""
    elf = ELFFile(io.BytesIO(data))
    symbols = {one.name: one for one in elf.get_section_by_name(".dynsym").iter_symbols() if one.name}
    seen = {name: (one["st_info"], one["st_other"], one["st_size"]) for name, one in symbols.items()}

    def loaded(address, size):
        (offset,) = elf.address_offsets(address, size)
        return data[offset : offset + size]

    for name, symbol in symbols.items():
        assert elf.get_section_by_name(".hash").get_symbol(name)["st_value"] == symbol["st_value"]
        assert elf.get_section_by_name(".gnu.hash").get_symbol(name)["st_value"] == symbol["st_value"]
        if name.endswith(".kd"):
            fields = loaded(symbol["st_value"], 64)
            entry = symbol["st_value"] + int.from_bytes(fields[16:24], "little", signed=True)
            assert entry == symbols[name[:-3]]["st_value"]
            assert entry % 256 == 0
            seen["descriptor"] = fields[:16] + fields[24:]
        if name == "k":
            distance = int.from_bytes(loaded(symbol["st_value"] + 8, 4), "little", signed=True)
            seen["table"] = loaded(symbol["st_value"] + 4 + distance, 12)
    notes = [note for segment in elf.iter_segments("PT_NOTE") for note in segment.iter_notes()]
    seen["metadata"] = [msgpack.unpackb(note["n_descdata"]) for note in notes]
    seen["segments"] = sorted(one["p_flags"] for one in elf.iter_segments("PT_LOAD"))
    return seen | {field: elf[field] for field in ("e_ident", "e_type", "e_machine", "e_flags")}


@needs_llvm
@each_source
def test_a_loader_sees_what_llvm_would_give_it(target, source):
    theirs = llvm_object(source, target, *["-mattr=-xnack"] * ("xnack-" in source), link=True)
    assert as_a_loader_sees(wavesmith.assemble_object(source, target)) == as_a_loader_sees(theirs)


@needs_llvm
@each_source
def test_lld_links_a_relocatable_object(target, source, tmp_path):
    (tmp_path / "k.o").write_bytes(wavesmith.assemble_object(source, target, relocatable=True))
    run_llvm("ld.lld", "-shared", tmp_path / "k.o", "-o", tmp_path / "k.co")
    ours = wavesmith.assemble_object(source, target)
    assert as_a_loader_sees((tmp_path / "k.co").read_bytes()) == as_a_loader_sees(ours)


@each_source
def test_there_and_back_changes_nothing(target, source):
    first = wavesmith.assemble_object(source, target)
    listing = wavesmith.disassemble_object(first)
    second = wavesmith.assemble_object(listing)
    assert as_a_loader_sees(second) == as_a_loader_sees(first)
    assert wavesmith.disassemble_object(second) == listing


def test_unknown_metadata_is_kept():
    source = TILE.replace("    .agpr_count: 4", "    .agpr_count: 4\n    .tuning: {tile: [16, 16], name: '007'}")
    again = wavesmith.assemble_object(wavesmith.disassemble_object(wavesmith.assemble_object(source)))
    assert as_a_loader_sees(again)["metadata"][0]["amdhsa.kernels"][0][".tuning"]["tile"] == [16, 16]


def test_a_stored_listing_keeps_its_hidden_bits():
    """This form of comment is in users' files."""
    plain, odd = (
        wavesmith.assemble(f"v_mov_b32_e64 v0, v1 {tail}", "gfx1100")
        for tail in ("", "; wavesmith: bits[0x1000000000000]")
    )
    assert int.from_bytes(plain, "little") ^ int.from_bytes(odd, "little") == 1 << 48


def test_a_descriptor_out_of_range_is_refused():
    with pytest.raises(wavesmith.SourceError, match="range"):
        wavesmith.assemble_object(TILE.replace("next_free_vgpr 12", "next_free_vgpr 600"))


def test_a_finding_in_a_binary_names_kernel_and_address():
    (finding,) = wavesmith.check(wavesmith.assemble_object(TILE))
    assert (finding.kernel, finding.line, finding.target) == ("tile", None, "gfx942:xnack-")
    assert finding.address - finding.producer.address == 20


@pytest.mark.parametrize("relocatable", [False, True])
def test_damaged_files_are_read_or_get_a_message(relocatable):
    outcomes = set()
    whole = wavesmith.assemble_object(TILE, relocatable=relocatable)
    places = [at for at, byte in enumerate(whole) if any(whole[max(at - 3, 0) : at + 1])]
    values = st.sampled_from([0, 1, 0x7F, 0xFF]) | st.integers(0, 255)

    @settings(max_examples=300)
    @given(
        st.dictionaries(st.sampled_from(places), values, min_size=1, max_size=4),
        st.sampled_from([None] * 36 + [20, 100, len(whole) // 2, len(whole) - 1]),
    )
    def attempt(changes, length):
        data = bytearray(whole[:length])
        for at, value in changes.items():
            data[at : at + 1] = bytes([value])
        for job in (wavesmith.check, wavesmith.disassemble_object):
            try:
                job(bytes(data))
                outcomes.add("read")
            except wavesmith.Error:
                outcomes.add("refused")

    attempt()
    assert outcomes == {"read", "refused"}


@needs_llvm
def test_data_that_ends_where_a_kernel_starts_keeps_its_size(tmp_path):
    (tmp_path / "in.o").write_bytes(
        llvm_object(TILE.replace(".p2align 6", ".p2align 8\n.zero 192"), "gfx942", "-mattr=-xnack")
    )
    run_llvm("ld.lld", "-shared", "--no-rosegment", tmp_path / "in.o", "-o", tmp_path / "in.co")
    original = (tmp_path / "in.co").read_bytes()
    data, code = map(ELFFile(io.BytesIO(original)).get_section_by_name, (".rodata", ".text"))
    assert data["sh_addr"] + data["sh_size"] == code["sh_addr"]
    again = wavesmith.assemble_object(wavesmith.disassemble_object(original))
    assert ELFFile(io.BytesIO(again)).get_section_by_name(".rodata")["sh_size"] == data["sh_size"]
    assert ".end_amdhsa_kernel\n\t.p2align" not in wavesmith.disassemble_object(original)
