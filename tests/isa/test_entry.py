"""The registers that a descriptor has set when a wave starts."""

from wavesmith.isa import registers
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.entry import Meaning, presets, supplies
from wavesmith.isa.targets import target_named
from wavesmith.source.descriptors import descriptor_bits


def descriptor(name, **settings):
    target = target_named(name)
    return Descriptor(
        descriptor_bits(dict(next_free_vgpr=8, next_free_sgpr=8, accum_offset=4, **settings), target), target
    )


def places(name, **settings):
    return {one.meaning: (registers.describe(one.registers), one.low) for one in presets(descriptor(name, **settings))}


def test_sgprs_are_dense_and_in_order():
    assert places(
        "gfx90a",
        user_sgpr_private_segment_buffer=1,
        user_sgpr_kernarg_segment_ptr=1,
        user_sgpr_kernarg_preload_length=3,
        system_sgpr_workgroup_id_z=1,
        system_sgpr_private_segment_wavefront_offset=1,
        system_vgpr_workitem_id=1,
    ) == {
        Meaning.PRIVATE_SEGMENT_BUFFER: ("s[0:3]", 0),
        Meaning.KERNARG_POINTER: ("s[4:5]", 0),
        Meaning.PRELOADED_ARGUMENTS: ("s[6:8]", 0),
        Meaning.WORKGROUP_ID_X: ("s9", 0),
        Meaning.WORKGROUP_ID_Z: ("s10", 0),
        Meaning.SCRATCH_WAVE_OFFSET: ("s11", 0),
        Meaning.WORKITEM_ID_X: ("v0", 0),
        Meaning.WORKITEM_ID_Y: ("v0", 10),
    }


def test_system_sgprs_follow_the_stated_count():
    assert places("gfx1100", user_sgpr_count=15)[Meaning.WORKGROUP_ID_X] == ("s15", 0)


def test_ids_in_ttmps():
    found = places("gfx1250", system_sgpr_workgroup_id_z=1)
    assert found[Meaning.WORKGROUP_ID_X] == ("ttmp9", 0)
    assert found[Meaning.WORKGROUP_ID_Z] == ("ttmp7", 16)
    assert found[Meaning.WAVE_ID] == ("ttmp8", 25)
    assert found[Meaning.LAST_IN_CLUSTER] == ("ttmp6", 24)
    assert Meaning.WORKGROUP_ID_Y not in places("gfx1200")


def test_the_setting_that_would_supply_a_register():
    kernel = descriptor("gfx942", user_sgpr_kernarg_segment_ptr=1)
    assert supplies(kernel, registers.span("s", 3))[0].setting == "system_sgpr_workgroup_id_y"
    assert supplies(kernel, registers.span("s", 9)) == []
    assert supplies(descriptor("gfx1200"), registers.span("s", 0, 2))[0].preset.meaning is Meaning.KERNARG_POINTER
