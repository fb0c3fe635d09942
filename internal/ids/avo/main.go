// Command avo generates the AVX2 code that compresses eight BLAKE3 blocks side by
// side. Each register holds the same word of all eight.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// From the BLAKE3 specification.
var (
	iv          = [8]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}
	permutation = [16]int{2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8}
)

const (
	rounds = 7
	vector = 32 // bytes

	// The fields of ids.step, and then of ids.lanes.
	blocksAt  = 0
	lengthsAt = blocksAt + 8*8
	flagsAt   = lengthsAt + vector
	chainsAt  = 0
	idsAt     = chainsAt + 8*vector
)

type kernel struct {
	lanes, step       operand.Mem
	message, spill    operand.Mem // on the stack
	iv                operand.Mem
	rotate16, rotate8 operand.Mem
	v                 [16]reg.VecVirtual
}

func main() {
	asm.ConstraintExpr("!purego")
	k := kernel{rotate16: rotation("rotate16", 2), rotate8: rotation("rotate8", 1), iv: asm.GLOBL("iv", asm.RODATA|asm.NOPTR)}
	for i, word := range iv {
		asm.DATA(4*i, operand.U32(word))
	}

	asm.TEXT("compress", 0, "func(l, s *struct{})")
	k.lanes = operand.Mem{Base: asm.Load(asm.Param("l"), asm.GP64())}
	k.step = operand.Mem{Base: asm.Load(asm.Param("s"), asm.GP64())}
	// A vector that straddles two cache lines loads at half the speed.
	aligned := asm.GP64()
	asm.LEAQ(asm.AllocLocal(18*vector).Offset(vector-1), aligned)
	asm.ANDQ(operand.I8(-vector), aligned)
	k.message = operand.Mem{Base: aligned}
	k.spill = k.message.Offset(16 * vector)

	k.loadMessage()
	k.loadState()
	order := [16]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	for round := range rounds {
		asm.Commentf("Round %d", round+1)
		k.mix(0, order[:8])
		k.mix(1, order[8:])
		before := order
		for i, from := range permutation {
			order[i] = before[from]
		}
	}
	k.store()
	asm.VZEROUPPER()
	asm.RET()
	asm.Generate()
}

// rotation returns the byte shuffle that rotates each word right by so many bytes.
func rotation(name string, bytes int) operand.Mem {
	table := asm.GLOBL(name, asm.RODATA|asm.NOPTR)
	for at := 0; at < vector; at += 4 {
		var word uint32
		for i := range 4 {
			word |= uint32(at%16+(i+bytes)%4) << (8 * i)
		}
		asm.DATA(at, operand.U32(word))
	}
	return table
}

// transpose swaps the rows and columns of 4 × 4 words, in each half of the registers.
func transpose(rows [4]reg.VecVirtual) (columns [4]reg.VecVirtual) {
	var pairs [4]reg.VecVirtual
	for i := range 4 {
		pairs[i], columns[i] = asm.YMM(), asm.YMM()
	}
	for i := range 2 {
		asm.VPUNPCKLDQ(rows[2*i+1], rows[2*i], pairs[i])
		asm.VPUNPCKHDQ(rows[2*i+1], rows[2*i], pairs[2+i])
	}
	for i := range 2 {
		asm.VPUNPCKLQDQ(pairs[2*i+1], pairs[2*i], columns[2*i])
		asm.VPUNPCKHQDQ(pairs[2*i+1], pairs[2*i], columns[2*i+1])
	}
	return columns
}

func (k *kernel) loadMessage() {
	asm.Comment("Turn eight blocks into sixteen words of eight lanes")
	var blocks [8]operand.Mem
	for lane := range blocks {
		blocks[lane].Base = asm.GP64()
		asm.MOVQ(k.step.Offset(blocksAt+8*lane), blocks[lane].Base)
	}
	for quarter := range 4 {
		var rows [4]reg.VecVirtual
		for lane := range rows {
			rows[lane] = asm.YMM()
			asm.VBROADCASTI128(blocks[lane].Offset(16*quarter), rows[lane])
			asm.VINSERTI128(operand.U8(1), blocks[lane+4].Offset(16*quarter), rows[lane], rows[lane])
		}
		for i, word := range transpose(rows) {
			asm.VMOVDQA(word, k.message.Offset((4*quarter+i)*vector))
		}
	}
}

func (k *kernel) loadState() {
	asm.Comment("A lane at the start of a chunk chains from the IV, and the others from their last block")
	for i := range k.v {
		k.v[i] = asm.YMM()
	}
	asm.VMOVDQU(k.step.Offset(lengthsAt), k.v[14])
	asm.VMOVDQU(k.step.Offset(flagsAt), k.v[15])
	starting, word := asm.YMM(), asm.YMM()
	asm.VPSLLD(operand.U8(31), k.v[15], starting)
	for i := range 8 {
		asm.VMOVDQU(k.lanes.Offset(chainsAt+i*vector), k.v[i])
		asm.VPBROADCASTD(k.iv.Offset(4*i), word)
		asm.VBLENDVPS(starting, word, k.v[i], k.v[i])
	}
	for i := range 4 {
		asm.VPBROADCASTD(k.iv.Offset(4*i), k.v[8+i])
	}
	asm.VPBROADCASTD(k.iv, k.v[12]) // defined first, for the register allocator
	asm.VPXOR(k.v[12], k.v[12], k.v[12])
	asm.VMOVDQA(k.v[12], k.v[13])
}

// mix applies G to the four columns or, with a skew of 1, the four diagonals.
func (k *kernel) mix(skew int, words []int) {
	row := func(r, g int) reg.VecVirtual { return k.v[4*r+(g+r*skew)%4] }
	each := func(step func(g int, a, b, c, d reg.VecVirtual)) {
		for g := range 4 {
			step(g, row(0, g), row(1, g), row(2, g), row(3, g))
		}
	}
	for half, bits := range []operand.U8{12, 7} {
		shuffle := []operand.Mem{k.rotate16, k.rotate8}[half]
		each(func(g int, a, _, _, _ reg.VecVirtual) { asm.VPADDD(k.message.Offset(words[2*g+half]*vector), a, a) })
		each(func(_ int, a, b, _, _ reg.VecVirtual) { asm.VPADDD(b, a, a) })
		each(func(_ int, a, _, _, d reg.VecVirtual) { asm.VPXOR(a, d, d) })
		each(func(_ int, _, _, _, d reg.VecVirtual) { asm.VPSHUFB(shuffle, d, d) })
		each(func(_ int, _, _, c, d reg.VecVirtual) { asm.VPADDD(d, c, c) })
		each(func(_ int, _, b, c, _ reg.VecVirtual) { asm.VPXOR(c, b, b) })
		// The state fills all sixteen registers, so one steps aside for the shifts.
		spare := row(2, 0)
		asm.VMOVDQA(spare, k.spill)
		each(func(_ int, _, b, _, _ reg.VecVirtual) {
			asm.VPSRLD(bits, b, spare)
			asm.VPSLLD(32-bits, b, b)
			asm.VPOR(spare, b, b)
		})
		asm.VMOVDQA(k.spill, spare)
	}
}

func (k *kernel) store() {
	asm.Comment("Keep the chaining values, and turn their first four words into ids")
	for i := range 8 {
		asm.VPXOR(k.v[8+i], k.v[i], k.v[i])
		asm.VMOVDQU(k.v[i], k.lanes.Offset(chainsAt+i*vector))
	}
	for lane, id := range transpose([4]reg.VecVirtual(k.v[:4])) {
		asm.VMOVDQU(id.AsX(), k.lanes.Offset(idsAt+16*lane))
		asm.VEXTRACTI128(operand.U8(1), id, k.lanes.Offset(idsAt+16*(lane+4)))
	}
}
