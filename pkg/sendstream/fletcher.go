package sendstream

import (
	"encoding/binary"
)

const wordBytes = 4

// fletcher is a Fletcher-4 sum: a totals the 32-bit words, b totals the values
// that a has had, c those of b and d those of c.
type fletcher struct{ a, b, c, d uint64 }

// add returns the sum with some more whole words.
func (f fletcher) add(order binary.ByteOrder, p []byte) fletcher {
	if order == binary.BigEndian {
		for ; len(p) >= wordBytes; p = p[wordBytes:] {
			f = f.word(binary.BigEndian.Uint32(p))
		}
		return f
	}
	// Every byte of a backup passes here, and unrolling doubles the speed.
	for ; len(p) >= 8*wordBytes; p = p[8*wordBytes:] {
		le := binary.LittleEndian
		f = f.word(le.Uint32(p)).word(le.Uint32(p[4:])).word(le.Uint32(p[8:])).word(le.Uint32(p[12:]))
		f = f.word(le.Uint32(p[16:])).word(le.Uint32(p[20:])).word(le.Uint32(p[24:])).word(le.Uint32(p[28:]))
	}
	for ; len(p) >= wordBytes; p = p[wordBytes:] {
		f = f.word(binary.LittleEndian.Uint32(p))
	}
	return f
}

func (f fletcher) word(w uint32) fletcher {
	f.a += uint64(w)
	f.b += f.a
	f.c += f.b
	f.d += f.c
	return f
}
