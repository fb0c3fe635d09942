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
	k.generateStep()
	k.generateChunks()
}

// begin starts a function whose first arguments are the lanes and a step.
func (k *narrow) begin(name, signature string) {
	asm.TEXT(name, 0, signature)
	k.lanes = operand.Mem{Base: asm.Load(asm.Param("l"), asm.GP64())}
	k.step = operand.Mem{Base: asm.Load(asm.Param("s"), asm.GP64())}
	k.message = alignedLocal(17, vector)
	k.spill = k.message.Offset(16 * vector)
	for i := range k.v {
		k.v[i] = asm.YMM()
	}
}

func (k *narrow) generateStep() {
	k.begin("compress", "func(l, s *struct{})")
	k.loadMessage(nil)
	k.pad()
	k.loadState()
	k.v.compress(k.mix)
	k.chain()
	k.storeChains()
	k.storeIDs()
	asm.VZEROUPPER()
	asm.RET()
}

// generateChunks emits a loop over a chunk's blocks, whose chaining values stay in registers.
func (k *narrow) generateChunks() {
	k.begin("compressChunks", "func(l, s, ahead *struct{})")
	ahead := operand.Mem{Base: asm.Load(asm.Param("ahead"), asm.GP64())}
	at := asm.GP64()
	flags := asm.GP32()
	asm.XORQ(at, at)
	asm.MOVL(operand.U32(chunkStart), flags)
	for i := range 8 {
		asm.VPBROADCASTD(k.iv.Offset(4*i), k.v[i])
	}

	asm.Label("block")
	asm.Comment("The processor cannot guess where the next chunks lie")
	for lane := range 8 {
		chunk := asm.GP64()
		asm.MOVQ(ahead.Offset(blocksAt+8*lane), chunk)
		asm.PREFETCHT0(operand.Mem{Base: chunk, Index: at, Scale: 1})
	}
	k.loadMessage(at)
	k.v[14] = everyLane(blockSize)
	asm.VMOVD(flags, k.v[15].AsX())
	asm.VPBROADCASTD(k.v[15].AsX(), k.v[15])
	k.loadCounters()
	k.v.compress(k.mix)
	k.chain()

	asm.XORL(flags, flags)
	asm.ADDQ(operand.U8(blockSize), at)
	asm.CMPQ(at, operand.U32(chunkSize-blockSize))
	asm.JB(operand.LabelRef("block"))
	asm.MOVL(operand.U32(chunkEnd), flags)
	asm.JE(operand.LabelRef("block"))
	k.storeChains()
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

// loadMessage takes the blocks at an offset from the step's, if it is given one.
func (k *narrow) loadMessage(offset reg.Register) {
	asm.Comment("Turn eight blocks into sixteen words of eight lanes")
	var blocks [8]operand.Mem
	for lane := range blocks {
		blocks[lane].Base = asm.GP64()
		asm.MOVQ(k.step.Offset(blocksAt+8*lane), blocks[lane].Base)
		if offset != nil {
			asm.ADDQ(offset, blocks[lane].Base)
		}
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
	k.loadCounters()
}

// loadCounters fills the words between the chaining value and the block's length.
func (k *narrow) loadCounters() {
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

func (k *narrow) chain() {
	asm.Comment("Fold the state into the chaining values")
	for i := range 8 {
		asm.VPXOR(k.v[8+i], k.v[i], k.v[i])
	}
}

func (k *narrow) storeChains() {
	for i := range 8 {
		asm.VMOVDQU(k.v[i], k.lanes.Offset(chainsAt+i*vector))
	}
}

func (k *narrow) storeIDs() {
	asm.Comment("Turn the chaining values' first four words into ids")
	for lane, id := range transpose([4]reg.VecVirtual(k.v[:4]), asm.YMM) {
		asm.VMOVDQU(id.AsX(), k.lanes.Offset(idsAt+16*lane))
		asm.VEXTRACTI128(operand.U8(1), id, k.lanes.Offset(idsAt+16*(lane+4)))
	}
}
