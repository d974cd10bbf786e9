"""Plans, once for each instruction, how undefined bits go through it from registers to registers or to a branch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Final, NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.bit_fields import Unused
from wavesmith.isa.operations import Gap, Operation
from wavesmith.machine import steps
from wavesmith.machine.steps import alu, indexed, lanes, matrix, routes
from wavesmith.machine.waves import Waves
from wavesmith.rules.launches.undefined import floats
from wavesmith.rules.launches.undefined.origins import one_of_wave, report
from wavesmith.rules.launches.undefined.register_shadow import RegisterShadow
from wavesmith.rules.launches.undefined.words import NONE, SHADOWED, Word, either, spoilt_by
from wavesmith.semantics import scalar, vector, vector_plans
from wavesmith.semantics.arrays import Words
from wavesmith.semantics.matrices import plans as matrix_plans
from wavesmith.semantics.matrices.operands import undefined_results
from wavesmith.semantics.sources import SHUFFLED, Kind, fetch

Follow = Callable[[RegisterShadow, Waves], None]


class Follower(NamedTuple):
    touches: int  # there is nothing to do while all these registers are defined
    follow: Follow


_IDLE: Final = Follower(0, lambda *_: None)


def _reader(shadow: RegisterShadow, waves: Waves) -> Callable[[int], Word]:
    """Gives one object for each register, by which the arithmetic knows x - x."""
    return cache(partial(shadow.read, waves))


def _scalar(instruction: Instruction, plan: scalar.Plan) -> Follower:
    written = sum({1 << register for register, _ in plan.results + plan.copies}) | registers.SCC * plan.has_flag
    read = instruction.reads | sum({1 << one.number for one in plan.sources if one.kind is Kind.REGISTER})

    def follow(shadow: RegisterShadow, waves: Waves) -> None:
        if not read & shadow.suspects:
            shadow.define(waves, written, None)
            return
        for register, word in scalar.run(plan, SHADOWED, _reader(shadow, waves), waves.next_address):
            shadow.write(waves, register, word, None)

    return Follower(read | written, follow)


def _carried(route: routes.Route, word: Word) -> Word:
    if word.undefined is NONE:
        return Word(route.carry(word.value))
    return Word(route.carry(word.value), route.carry(word.undefined), routes.gather(word.origins, route.sources))


def _lane_mask(waves: Waves, flag: Word) -> list[Word]:
    """Its one or two words."""
    if flag.undefined is NONE:
        return [flag] * (waves.width // 32)
    undefined = np.broadcast_to(flag.undefined, (waves.count, waves.width))
    origins = np.broadcast_to(flag.origins, undefined.shape)
    return [
        Word(NONE, bits, one_of_wave(origins[:, at : at + 32], undefined[:, at : at + 32]))
        for at, bits in zip((0, 32), waves.mask_of(undefined != 0), strict=False)
    ]


def _vector(instruction: Instruction, plan: vector_plans.Plan) -> Follower:
    sources = [source for part in plan.parts for one in part.inputs for source in one.sources]
    read = sum({1 << one.number for one in sources if one.kind in (Kind.REGISTER, Kind.SHUFFLED)})
    read |= instruction.reads & ~registers.VECTOR & ~registers.EXEC
    kept = sum({1 << part.results[0] for part in plan.parts if part.unused is Unused.PRESERVE and part.results})
    router = routes.dpp(instruction) if instruction.traits & traits.DPP else None
    is_vector, flags, written = instruction.traits & traits.VALU, alu.flags_of(instruction), instruction.writes
    steering = registers.EXEC if is_vector else 0

    def follow(shadow: RegisterShadow, waves: Waves) -> None:
        route = router and router(waves)
        active = route.written if route else waves.active
        words = {one: shadow.read(waves, one, None if route else active) for one in registers.members(read)}
        if not (kept | steering) & shadow.suspects and all(word.undefined is NONE for word in words.values()):
            shadow.define(waves, written, active)
            return

        def word_of(register: int) -> Word:
            if route and register >= SHUFFLED:
                return _carried(route, words[register - SHUFFLED])
            return words.get(register) or shadow.peek(waves, register)

        doubt = shadow.doubt(waves) if is_vector else Word(NONE)
        for register, word in vector.execute(plan, SHADOWED, word_of, partial(floats.numeric, waves.mode)):
            if register != vector.FLAG:
                shadow.write_under_exec(waves, register, word, active, doubt)
                continue
            if is_vector and active is not None:
                word = SHADOWED.and_(word, Word(active.astype(np.uint32)))
            mask = _lane_mask(waves, either(doubt, word)) if is_vector else [SHADOWED.and_(word, SHADOWED.constant(1))]
            for bit, index in flags:
                if index < len(mask):
                    shadow.write(waves, bit, mask[index], None)

    def follow_suspects(shadow: RegisterShadow, waves: Waves) -> None:
        if router or (read | kept | steering) & shadow.suspects:
            follow(shadow, waves)
        else:
            shadow.define(waves, written, waves.active)

    return Follower(read | written | steering, follow_suspects)


def _move(shadow: RegisterShadow, waves: Waves, moves: list[lanes.Move], choice: Word, doubt: Word) -> None:
    """`choice` is undefined in the lanes whose source or destination is."""
    read = _reader(shadow, waves)
    words = [either(choice, _carried(move.route, fetch([move.source], SHADOWED, read)[0])) for move in moves]
    for move, word in zip(moves, words, strict=True):
        shadow.write_under_exec(waves, move.destination, word, move.route.written, doubt)


def _between_lanes(instruction: Instruction, operation: Operation, mover: lanes.Mover) -> Follower:
    choosers = instruction.registers(*{"src1", "src2", "vaddr"} - {one.name for one in operation.arguments[:1]})
    steering = 0 if instruction.traits & traits.LANE_WRITE else registers.EXEC

    def follow(shadow: RegisterShadow, waves: Waves) -> None:
        doubt = shadow.doubt(waves) if steering else Word(NONE)
        choice = shadow.any_of(waves, choosers, waves.active)
        if choice.undefined is not NONE:
            if operation.name == "lanes_push":  # any lane may be the one that it writes
                origins = one_of_wave(choice.origins, choice.undefined)
                choice = Word(NONE, choice.undefined.max(1, keepdims=True), origins)
            # The choice also decides which lanes are written.
            able = waves.active if steering else None
            doubt = either(doubt, choice if able is None else choice._replace(undefined=choice.undefined * able))
        _move(shadow, waves, mover(waves), choice, doubt)

    return Follower(instruction.touches | steering, follow)


class _Silent(Waves):
    """The step itself reports an index that is out of range."""

    def report(self, *_: object, **__: object) -> None:
        pass


def _by_index(shadow: RegisterShadow, waves: Waves) -> Iterator[tuple[Waves, int]]:
    if (index := shadow.read(waves, registers.lowest(registers.M0))).undefined is not NONE:
        report(waves, "the index of its register", index.undefined != 0, index.origins, "uses")
    for some, number in indexed.by_index(waves):
        silent = _Silent(some.batch, some.numbers, some.barriers, ())
        silent.position, silent.banks = waves.position, waves.banks
        yield silent, number


def _indexed(instruction: Instruction, operation: Operation) -> Follower:
    def follow(shadow: RegisterShadow, waves: Waves) -> None:
        for some, index in _by_index(shadow, waves):
            _move(shadow, some, indexed.moves_of(instruction, operation, some, index), Word(NONE), shadow.doubt(some))

    return Follower(-1, follow)


def follow_in_index_mode(shadow: RegisterShadow, waves: Waves) -> None:
    for some, index in _by_index(shadow, waves):
        if moved := indexed.in_index_mode(waves.instruction, some, index):
            follower_of(moved).follow(shadow, some)


def _matrix(instruction: Instruction, product: matrix_plans.Product) -> Follower:
    results = range(product.d.registers.first, sum(product.d.registers))
    written = sum(1 << register for register in results)
    addends = range(0) if product.constant else range(product.c.registers.first, sum(product.c.registers))
    factors = instruction.registers("src0", "src1", "scale_a", "scale_b", "src2" if product.indices else "")
    read = factors | sum(1 << register for register in addends) | (0 if product.d.half is None else written)

    def follow(shadow: RegisterShadow, waves: Waves) -> None:
        if not read & shadow.suspects:
            shadow.define(waves, written, None)
            return
        word_of = _reader(shadow, waves)

        def block(first: int, count: int) -> Words:
            words = map(word_of, range(first, first + count))
            return np.stack([np.broadcast_to(word.undefined, word.value.shape) for word in words])

        factor = spoilt_by(*map(word_of, registers.members(factors & shadow.suspects)))
        of_factors = one_of_wave(factor.origins, factor.undefined)
        sums = [word_of(register) for register in addends or results]
        for at, bits in enumerate(undefined_results(product, block)):
            own = sums[at * len(sums) // len(results)]
            is_own = own.undefined != 0 if addends else of_factors == 0
            shadow.write(waves, results[at], Word(NONE, bits, np.where(is_own, own.origins, of_factors)), None)

    return Follower(read | written, follow)


def _control(instruction: Instruction) -> Follower:
    def follow(shadow: RegisterShadow, waves: Waves) -> None:
        if instruction.reads & shadow.suspects:
            read = _reader(shadow, waves)
            condition = scalar.is_taken(instruction, SHADOWED, read)
            words = [condition] if condition else scalar.destination(instruction, SHADOWED, read, waves.next_address)
            if (way := spoilt_by(*words or ())).undefined is not NONE:
                use = "its condition" if condition else "its destination"
                report(waves, use, way.undefined != 0, way.origins, "branches")
                # The wave has gone one way, and all that it does there need not be reported again.
                shadow.define(waves, instruction.reads, None)
        shadow.define(waves, instruction.writes, None)

    return Follower(instruction.touches, follow)


def _other(instruction: Instruction) -> Follower:
    """Such as reading a clock. What it writes is defined if its operands are."""
    read = instruction.registers(*(operand.name for operand in instruction.operands if operand.reads))
    written = instruction.writes & ~registers.HWREGS

    def follow(shadow: RegisterShadow, waves: Waves) -> None:
        word = shadow.any_of(waves, read)
        for register in registers.members(written):
            shadow.write(waves, register, word, waves.active)

    return Follower(read | written, follow) if written else _IDLE


@lru_cache(16_384)
def follower_of(instruction: Instruction) -> Follower:
    """Of one that the machine can run."""
    operation, kind = instruction.opcode.operation, instruction.traits
    if isinstance(operation, Gap):
        return _IDLE
    if kind & (traits.BRANCH | traits.INDIRECT | traits.CALL):
        return _control(instruction)
    if mover := lanes.mover_of(instruction):
        return _between_lanes(instruction, operation, mover)
    if operation.name in matrix.PLANNERS:
        return _matrix(instruction, matrix_plans.plan_of(instruction, operation))
    if operation.name.startswith("indexed_"):
        return _indexed(instruction, operation)
    if operation.name in steps.BY_OPERATION:
        return _other(instruction)
    if not kind & (traits.SALU | traits.VALU):
        return _IDLE  # its transfers tell
    if on_words := scalar.plan_of(instruction):
        return _scalar(instruction, on_words)
    plan = vector_plans.plan_of(instruction)
    assert plan is not None
    return _vector(instruction, plan)
