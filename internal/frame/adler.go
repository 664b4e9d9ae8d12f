package frame

import "encoding/binary"

const adlerModulus = 65521

// adler is the Adler-32 checksum of a piece of a stream, in a form that can be
// joined with its neighbours'. The zero value stands for no bytes.
type adler struct {
	// total adds up the bytes, and running adds up total after each byte.
	length, total, running uint64
}

// adlerOf takes eight bytes a step; hash/adler32 would need a quarter of the
// time that a whole screen of text may take.
func adlerOf(data []byte) adler {
	const (
		everyLane = 0x0001_0001_0001_0001
		// A byte counts once for itself and once for each after it in its word.
		evenCounts = 0x0008_0006_0004_0002
		oddCounts  = 0x0007_0005_0003_0001
	)
	length := uint64(len(data))
	var total, running uint64
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		even, odd := word&laneBytes, word>>8&laneBytes
		running += 8*total + (even*evenCounts+odd*oddCounts)>>48
		total += (even + odd) * everyLane >> 48
	}
	for _, b := range data {
		total += uint64(b)
		running += total
	}
	return adler{length, total % adlerModulus, running % adlerModulus}
}

func (a adler) followedBy(b adler) adler {
	return adler{
		length:  a.length + b.length,
		total:   (a.total + b.total) % adlerModulus,
		running: (a.running + a.total*b.length + b.running) % adlerModulus,
	}
}

// value returns the checksum as zlib has it, where the total starts at one.
func (a adler) value() uint32 {
	return uint32((a.running+a.length)%adlerModulus<<16 | (a.total+1)%adlerModulus)
}
