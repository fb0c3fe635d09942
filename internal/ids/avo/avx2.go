package main

import (
	"math/bits"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vector = 32 // bytes

	// The fields of ids.step, and then of ids.lanes.
	blocksAt   = 0
	lengthsAt  = blocksAt + 8*8
	flagsAt    = lengthsAt + vector
	countersAt = flagsAt + vector
	chainsAt   = 0
	idsAt      = chainsAt + 8*vector
)

// narrow is the AVX2 code: one block of each of eight lanes, which the caller lays out.
type narrow struct {
	lanes, step       operand.Mem
	message, spill    operand.Mem // on the stack
	iv                operand.Mem
	rotate16, rotate8 operand.Mem
	v                 state
}

func generateAVX2(iv operand.Mem) {
	k := narrow{rotate16: rotation("rotate16", 2), rotate8: rotation("rotate8", 1), iv: iv}
	asm.TEXT("compress", 0, "func(l, s *struct{})")
	k.lanes = operand.Mem{Base: asm.Load(asm.Param("l"), asm.GP64())}
	k.step = operand.Mem{Base: asm.Load(asm.Param("s"), asm.GP64())}
	k.message = alignedLocal(17, vector)
	k.spill = k.message.Offset(16 * vector)

	k.loadMessage()
	k.pad()
	k.loadState()
	k.v.compress(k.mix)
	k.store()
	asm.VZEROUPPER()
	asm.RET()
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

func (k *narrow) loadMessage() {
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
		for i, word := range transpose(rows, asm.YMM) {
			asm.VMOVDQA(word, k.message.Offset((4*quarter+i)*vector))
		}
	}
}

func (k *narrow) pad() {
	asm.Comment("Clear the bytes past each lane's length, unless all the blocks are whole")
	bits, whole := asm.YMM(), asm.YMM()
	signs := asm.GP32()
	asm.VMOVDQU(k.step.Offset(lengthsAt), bits)
	asm.VPSLLD(operand.U8(25), bits, whole) // A length of 64 becomes the sign.
	asm.VMOVMSKPS(whole, signs)
	asm.CMPL(signs, operand.U32(0xff))
	asm.JE(operand.LabelRef("padded"))
	asm.VPSLLD(operand.U8(3), bits, bits)
	ones := everyLane(1<<32 - 1)
	wordBits := everyLane(32)
	for i := range 16 {
		word := asm.YMM()
		asm.VPSLLVD(bits, ones, word) // A shift by 32 or more leaves no ones.
		asm.VPANDN(k.message.Offset(i*vector), word, word)
		asm.VMOVDQA(word, k.message.Offset(i*vector))
		asm.VPSUBUSW(wordBits, bits, bits)
	}
	asm.Label("padded")
}

func everyLane(word uint32) reg.VecVirtual {
	one := asm.GP32()
	first, all := asm.XMM(), asm.YMM()
	asm.MOVL(operand.U32(word), one)
	asm.VMOVD(one, first)
	asm.VPBROADCASTD(first, all)
	return all
}

func (k *narrow) loadState() {
	asm.Comment("A parent, or a lane at the start of a chunk, chains from the IV. The others chain from their last block")
	for i := range k.v {
		k.v[i] = asm.YMM()
	}
	asm.VMOVDQU(k.step.Offset(lengthsAt), k.v[14])
	asm.VMOVDQU(k.step.Offset(flagsAt), k.v[15])
	starting, word := asm.YMM(), asm.YMM()
	asm.VPSLLD(operand.U8(32-bits.Len(chunkStart)), k.v[15], starting)
	asm.VPSLLD(operand.U8(32-bits.Len(parent)), k.v[15], word)
	asm.VPOR(word, starting, starting) // The blend looks only at the sign.
	for i := range 8 {
		asm.VMOVDQU(k.lanes.Offset(chainsAt+i*vector), k.v[i])
		asm.VPBROADCASTD(k.iv.Offset(4*i), word)
		asm.VBLENDVPS(starting, word, k.v[i], k.v[i])
	}
	for i := range 4 {
		asm.VPBROADCASTD(k.iv.Offset(4*i), k.v[8+i])
	}
	asm.VMOVDQU(k.step.Offset(countersAt), k.v[12])
	asm.VPXOR(k.v[12], k.v[12], k.v[13])
}

func (k *narrow) mix(all each, half int, word func(g int) int) {
	shuffle := []operand.Mem{k.rotate16, k.rotate8}[half]
	bits := []operand.U8{12, 7}[half]
	all(func(g int, a, _, _, _ reg.VecVirtual) { asm.VPADDD(k.message.Offset(word(g)*vector), a, a) })
	all(func(_ int, a, b, _, _ reg.VecVirtual) { asm.VPADDD(b, a, a) })
	all(func(_ int, a, _, _, d reg.VecVirtual) { asm.VPXOR(a, d, d) })
	all(func(_ int, _, _, _, d reg.VecVirtual) { asm.VPSHUFB(shuffle, d, d) })
	all(func(_ int, _, _, c, d reg.VecVirtual) { asm.VPADDD(d, c, c) })
	all(func(_ int, _, b, c, _ reg.VecVirtual) { asm.VPXOR(c, b, b) })
	// The state fills all sixteen registers, so one steps aside for the shifts.
	var spare reg.VecVirtual
	all(func(g int, _, b, c, _ reg.VecVirtual) {
		if g == 0 {
			spare = c
			asm.VMOVDQA(spare, k.spill)
		}
		asm.VPSRLD(bits, b, spare)
		asm.VPSLLD(32-bits, b, b)
		asm.VPOR(spare, b, b)
	})
	asm.VMOVDQA(k.spill, spare)
}

func (k *narrow) store() {
	asm.Comment("Keep the chaining values, and turn their first four words into ids")
	for i := range 8 {
		asm.VPXOR(k.v[8+i], k.v[i], k.v[i])
		asm.VMOVDQU(k.v[i], k.lanes.Offset(chainsAt+i*vector))
	}
	for lane, id := range transpose([4]reg.VecVirtual(k.v[:4]), asm.YMM) {
		asm.VMOVDQU(id.AsX(), k.lanes.Offset(idsAt+16*lane))
		asm.VEXTRACTI128(operand.U8(1), id, k.lanes.Offset(idsAt+16*(lane+4)))
	}
}
