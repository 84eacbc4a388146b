package dimse

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// PDU types (PS3.8 section 9.3).
const (
	pduAssociateRequest = 1
	pduAssociateAccept  = 2
	pduAssociateReject  = 3
	pduData             = 4
	pduReleaseRequest   = 5
	pduReleaseResponse  = 6
	pduAbort            = 7
)

const (
	pduHeaderSize = 6
	pdvHeaderSize = 6

	// maxPDU is the length that we announce, and the bound on a PDU of any type.
	maxPDU = 1 << 20
	// maxPDUSlack allows for a peer that does not count the headers in a PDU's length.
	maxPDUSlack = pduHeaderSize + pdvHeaderSize
)

// Reasons for an A-ABORT from the service provider (PS3.8 section 9.3.8).
const (
	abortUnspecified     = 0
	abortUnrecognizedPDU = 1
	abortUnexpectedPDU   = 2
	abortInvalidValue    = 6
)

// A protocolError is a peer's breach of the standard. It ends the association with an A-ABORT.
type protocolError struct {
	reason byte
	text   string
}

func (e *protocolError) Error() string { return "DICOM protocol error: " + e.text }

func invalid(format string, args ...any) error {
	return &protocolError{abortInvalidValue, fmt.Sprintf(format, args...)}
}

// Reasons to reject an association (PS3.8 section 9.3.4). [Server.Accept] wraps one to choose it, and [Remote] wraps
// the one that it got.
var (
	ErrCallingAE = errors.New("calling AE title not recognized")
	ErrCalledAE  = errors.New("called AE title not recognized")
	ErrBusy      = errors.New("too busy")

	errApplicationContext = errors.New("application context not supported")
	errProtocolVersion    = errors.New("protocol version not supported")
	errNoReason           = errors.New("no reason given")
)

var rejections = []struct {
	err                    error
	result, source, reason byte
}{
	{ErrCallingAE, 1, 1, 3},
	{ErrCalledAE, 1, 1, 7},
	{ErrBusy, 2, 3, 2},
	{ErrBusy, 2, 3, 1},
	{errApplicationContext, 1, 1, 2},
	{errProtocolVersion, 1, 2, 2},
}

func encodePDU(kind byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind, 0}, uint32(len(body))), body...)
}

func encodeRelease(kind byte) []byte {
	return encodePDU(kind, make([]byte, 4))
}

func encodeReject(cause error) []byte {
	for _, r := range rejections {
		if errors.Is(cause, r.err) {
			return encodePDU(pduAssociateReject, []byte{0, r.result, r.source, r.reason})
		}
	}
	return encodePDU(pduAssociateReject, []byte{0, 1, 1, 1})
}

func decodeReject(body []byte) error {
	for _, r := range rejections {
		if len(body) >= 4 && body[2] == r.source && body[3] == r.reason {
			return r.err
		}
	}
	return errNoReason
}

func encodeAbort(cause error) []byte {
	if breach, ok := errors.AsType[*protocolError](cause); ok {
		return encodePDU(pduAbort, []byte{0, 0, 2, breach.reason})
	}
	return encodePDU(pduAbort, make([]byte, 4))
}
