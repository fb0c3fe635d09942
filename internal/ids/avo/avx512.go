package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const sliceHeader = 24 // bytes

// wide is the AVX-512 code: the whole of sixteen elements, in step. Masked loads
// pad the blocks, and a lane whose element has ended keeps its chaining value.
type wide struct {
	elements, iv     operand.Mem
	message, lengths operand.Mem // on the stack; the lengths are those of this block
	done             reg.GPVirtual
	left, flags      reg.VecVirtual
	chain            [8]reg.VecVirtual
	v                state
}

func generateAVX512(iv operand.Mem) {
	asm.TEXT("hash16", 0, "func(dst, elements, lengths *struct{})")
	k := wide{iv: iv, done: asm.GP64(), left: asm.ZMM(), flags: broadcast(chunkStart)}
	k.elements = operand.Mem{Base: asm.Load(asm.Param("elements"), asm.GP64())}
	k.message = alignedLocal(17, blockSize)
	k.lengths = k.message.Offset(16 * blockSize)
	asm.XORQ(k.done, k.done)
	asm.VMOVDQU32(operand.Mem{Base: asm.Load(asm.Param("lengths"), asm.GP64())}, k.left)
	for i := range k.chain {
		k.chain[i] = asm.ZMM()
		asm.VPBROADCASTD(iv.Offset(4*i), k.chain[i])
	}
	busy := asm.K()
	asm.VPCMPEQD(k.left, k.left, busy) // an empty element has one block too

	asm.Label("block")
	k.loadMessage()
	k.loadState()
	k.v.compress(k.mix)
	for i, word := range k.chain {
		asm.VPXORD(k.v[8+i], k.v[i], busy, word)
	}
	asm.ADDQ(operand.I8(blockSize), k.done)
	asm.VPXORD(k.flags, k.flags, k.flags)
	asm.VPTESTMD(k.left, k.left, busy)
	asm.KORTESTW(busy, busy)
	asm.JNZ(operand.LabelRef("block"))

	asm.Comment("The first four words of a lane are its id")
	dst := operand.Mem{Base: asm.Load(asm.Param("dst"), asm.GP64())}
	for i, four := range transposeQuarters(transpose([4]reg.VecVirtual(k.chain[:4]), asm.ZMM)) {
		asm.VMOVDQU32(four, dst.Offset(i*blockSize))
	}
	asm.VZEROUPPER()
	asm.RET()
}

func broadcast(word uint32) reg.VecVirtual {
	one, all := asm.GP32(), asm.ZMM()
	asm.MOVL(operand.U32(word), one)
	asm.VPBROADCASTD(one, all)
	return all
}

// transposeQuarters swaps the rows and columns of 4 × 4 groups of 128 bits.
func transposeQuarters(rows [4]reg.VecVirtual) [4]reg.VecVirtual {
	for range 2 {
		before := rows
		for i := range rows {
			rows[i] = asm.ZMM()
			asm.VSHUFI32X4([]operand.U8{0x88, 0xdd}[i/2], before[i%2*2+1], before[i%2*2], rows[i]) // the even quarters, or the odd
		}
	}
	return rows
}

func (k *wide) loadMessage() {
	asm.Comment("Turn sixteen blocks into sixteen words of sixteen lanes")
	lengths := broadcast(blockSize)
	ones := asm.GP64()
	asm.VPMINUD(k.left, lengths, lengths)
	asm.VPSUBD(lengths, k.left, k.left)
	asm.VMOVDQA32(lengths, k.lengths)
	asm.MOVQ(operand.I32(-1), ones)
	var words [4][4]reg.VecVirtual
	for group := range 4 {
		var rows [4]reg.VecVirtual
		for i := range rows {
			lane := 4*group + i
			start := asm.GP64()
			bytes := asm.GP64()
			mask := asm.K()
			rows[i] = asm.ZMM()
			asm.MOVQ(k.elements.Offset(lane*sliceHeader), start)
			asm.MOVL(k.lengths.Offset(4*lane), bytes.As32())
			asm.BZHIQ(bytes, ones, bytes)
			asm.KMOVQ(bytes, mask)
			asm.VMOVDQU8_Z(operand.Mem{Base: start, Index: k.done, Scale: 1}, mask, rows[i])
		}
		for i, column := range transpose(rows, asm.ZMM) {
			words[i][group] = column
		}
	}
	for i := range words {
		for quarter, word := range transposeQuarters(words[i]) {
			asm.VMOVDQA32(word, k.message.Offset((4*quarter+i)*blockSize))
		}
	}
}

func (k *wide) loadState() {
	for i := range k.v {
		k.v[i] = asm.ZMM()
	}
	for i, word := range k.chain {
		asm.VMOVDQA32(word, k.v[i])
	}
	for i := range 4 {
		asm.VPBROADCASTD(k.iv.Offset(4*i), k.v[8+i])
	}
	asm.VPXORD(k.left, k.left, k.v[12])
	asm.VMOVDQA32(k.v[12], k.v[13])
	asm.VMOVDQA32(k.lengths, k.v[14])
	last := asm.K()
	asm.VPTESTNMD(k.left, k.left, last)
	asm.VMOVDQA32(k.flags, k.v[15])
	asm.VPORD(broadcast(chunkEnd|root), k.flags, last, k.v[15])
}

func (k *wide) mix(all each, half int, word func(g int) int) {
	all(func(g int, a, _, _, _ reg.VecVirtual) { asm.VPADDD(k.message.Offset(word(g)*blockSize), a, a) })
	all(func(_ int, a, b, _, _ reg.VecVirtual) { asm.VPADDD(b, a, a) })
	all(func(_ int, a, _, _, d reg.VecVirtual) { asm.VPXORD(a, d, d) })
	all(func(_ int, _, _, _, d reg.VecVirtual) { asm.VPRORD([]operand.U8{16, 8}[half], d, d) })
	all(func(_ int, _, _, c, d reg.VecVirtual) { asm.VPADDD(d, c, c) })
	all(func(_ int, _, b, c, _ reg.VecVirtual) { asm.VPXORD(c, b, b) })
	all(func(_ int, _, b, _, _ reg.VecVirtual) { asm.VPRORD([]operand.U8{12, 7}[half], b, b) })
}
