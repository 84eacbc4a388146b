package hl7

import (
	"bufio"
	"errors"
	"io"
	"slices"
)

// The Minimal Lower Layer Protocol puts each message between these bytes. A carriage return follows the end.
const startBlock, endBlock = 0x0B, 0x1C

// MaxSize is the most bytes that a message to the node may have.
const MaxSize = 1 << 20

var (
	errNoBlock  = reject(segmentSequence, "the message does not begin with MLLP's start byte, 0x0B")
	errTooLarge = reject(internalError, "the message is larger than the limit of 1 MiB")
)

func writeBlock(w io.Writer, message []byte) error {
	_, err := w.Write(slices.Concat([]byte{startBlock}, message, []byte{endBlock, '\r'}))
	return err
}

// awaitBlock reads up to the first byte of the next message. It passes over the line ends between two.
func awaitBlock(r *bufio.Reader) error {
	for {
		switch b, err := r.ReadByte(); {
		case err != nil, b == startBlock:
			return err
		case b != '\r' && b != '\n':
			return errNoBlock
		}
	}
}

// readBlock reads the rest of a message. With errTooLarge it returns the beginning, and leaves the end unread.
func readBlock(r *bufio.Reader) (message []byte, err error) {
	for {
		b, err := r.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return nil, io.ErrUnexpectedEOF
		case err != nil:
			return nil, err
		case b == endBlock:
			return message, nil
		case b == startBlock: // The sender has given up on a message, and begins another.
			message = message[:0]
		case len(message) == MaxSize:
			return message, errTooLarge
		default:
			message = append(message, b)
		}
	}
}

// skipBlock reads past the end of a message.
func skipBlock(r *bufio.Reader) error {
	for {
		if _, err := r.ReadSlice(endBlock); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
