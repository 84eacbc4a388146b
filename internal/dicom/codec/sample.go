package codec

import "bytes"

const markerJPEGLS = 0xF7

// Sample is what a compressed frame says of its own values, whatever the DICOM header says.
type Sample struct {
	Bits   int // 0 if it says nothing
	Signed bool
}

// SampleOf reads the header of a frame in JPEG, JPEG-LS or JPEG 2000. Only the last can have a sign.
func SampleOf(frame []byte) Sample {
	segments, isJPEG := bytes.CutPrefix(frame, []byte{0xFF, markerStart})
	for isJPEG {
		if segments = skipToMarker(segments); len(segments) < 4 {
			return Sample{}
		} else if segments[0] == markerLossless || segments[0] == markerJPEGLS {
			return Sample{Bits: min(int(segments[3]), 16)}
		}
		segments = segments[min(1+int(be.Uint16(segments[1:])), len(segments)):]
	}
	// The field is Ssiz of the first component (ITU-T T.800 table A.11).
	const depthAt = 42
	if start := bytes.Index(frame, codestreamStart); StartsFrame(frame) && start >= 0 && len(frame) > start+depthAt {
		depth := frame[start+depthAt]
		return Sample{min(int(depth&0x7F)+1, 16), depth&0x80 != 0}
	}
	return Sample{}
}
