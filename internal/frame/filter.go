package frame

// PNG's row filters, which store a byte's difference from a prediction.
const (
	filterNone  = 0
	filterSub   = 1
	filterPaeth = 4
)

const (
	// gentleStep is the largest change between neighbours that is shading
	// rather than an edge.
	gentleStep = 20
	// sampleSpacing is a prime number of pixels, to fall in step with no font.
	sampleSpacing = 23
)

// looksPhotographic reports whether filtering will pay. Text repeats exactly,
// and compresses best and soonest as it is; photographs and gradients never
// repeat, but mostly change gently.
func looksPhotographic(lines []byte, stride int) bool {
	gentle, sharp := 0, 0
	for y := range len(lines) / stride {
		rgb := lines[y*stride+1 : (y+1)*stride]
		for at := y * 7 % sampleSpacing * rgbBytes; at+2*rgbBytes <= len(rgb); at += sampleSpacing * rgbBytes {
			switch step := colorDistance(rgb[at:], rgb[at+rgbBytes:]); {
			case step > gentleStep:
				sharp++
			case step > 0:
				gentle++
			}
		}
	}
	return gentle > sharp
}

// filterLines filters in place, from the end so that predictions see the
// original bytes. The first line must not depend on the strip above.
func filterLines(lines []byte, stride int) {
	for at := len(lines) - stride; at > 0; at -= stride {
		lines[at] = filterPaeth
		subtractPaeth(lines[at+1:at+stride], lines[at+1-stride:at])
	}
	lines[0] = filterSub
	for i := stride - 1; i > rgbBytes; i-- {
		lines[i] -= lines[i-rgbBytes]
	}
}

func subtractPaeth(row, above []byte) {
	for i := len(row) - 1; i >= rgbBytes; i-- {
		row[i] -= paeth(int(row[i-rgbBytes]), int(above[i]), int(above[i-rgbBytes]))
	}
	for i := range rgbBytes {
		row[i] -= above[i]
	}
}

// paeth returns the neighbour that is nearest to left + up - corner.
func paeth(left, up, corner int) byte {
	best, least := left, abs(up-corner)
	if miss := abs(left - corner); miss < least {
		best, least = up, miss
	}
	if abs(left+up-2*corner) < least {
		best = corner
	}
	return byte(best)
}
