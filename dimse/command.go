package dimse

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// Values of Command Field (PS3.7 annex E).
const (
	cStore       = 0x0001
	cGet         = 0x0010
	cFind        = 0x0020
	cMove        = 0x0021
	cEcho        = 0x0030
	nEventReport = 0x0100
	nAction      = 0x0130
	cCancel      = 0x0FFF
	responseBit  = 0x8000
)

// element is the second half of a tag in group 0000.
type element uint16

const (
	groupLength         element = 0x0000
	affectedClass       element = 0x0002
	requestedClass      element = 0x0003
	commandField        element = 0x0100
	messageID           element = 0x0110
	respondedID         element = 0x0120
	moveDestination     element = 0x0600
	priority            element = 0x0700
	dataSetType         element = 0x0800
	statusCode          element = 0x0900
	errorComment        element = 0x0902
	affectedInstance    element = 0x1000
	requestedInstance   element = 0x1001
	eventTypeID         element = 0x1002
	actionTypeID        element = 0x1008
	remainingOperations element = 0x1020
	completedOperations element = 0x1021
	failedOperations    element = 0x1022
	warningOperations   element = 0x1023
	moveOriginator      element = 0x1030
	moveOriginatorID    element = 0x1031
)

const (
	noDataSet      = 0x0101
	withDataSet    = 0x0001
	priorityMedium = 0
	priorityLow    = 2
	maxCommandSize = 64 << 10
)

// A command is a command set, which is flat and always in implicit VR little endian (PS3.7 section 6.3.1).
type command map[element][]byte

func newRequest(field, id int, class string) command {
	return command{}.setNumber(commandField, field).setNumber(messageID, id).setUID(affectedClass, class)
}

// response begins the answer to a request.
func (c command) response(status Status, comment string) command {
	return command{}.
		setNumber(commandField, c.number(commandField)|responseBit).
		setNumber(respondedID, c.number(messageID)).
		setNumber(statusCode, int(status)).
		setText(errorComment, comment).
		setUID(affectedClass, c.text(affectedClass)).setUID(affectedClass, c.text(requestedClass)).
		setUID(affectedInstance, c.text(affectedInstance)).setUID(affectedInstance, c.text(requestedInstance))
}

// number is -1 for an element that is absent or no unsigned short.
func (c command) number(e element) int {
	if len(c[e]) != 2 {
		return -1
	}
	return int(binary.LittleEndian.Uint16(c[e]))
}

func (c command) text(e element) string { return trim(c[e]) }

func (c command) hasDataSet() bool { return c.number(dataSetType) != noDataSet }

// setNumber saturates, because a retrieval may count more objects than the field can.
func (c command) setNumber(e element, n int) command {
	c[e] = binary.LittleEndian.AppendUint16(nil, uint16(min(max(n, 0), math.MaxUint16)))
	return c
}

func (c command) setUID(e element, uid string) command   { return c.setPadded(e, uid, 0) }
func (c command) setText(e element, text string) command { return c.setPadded(e, text, ' ') }

func (c command) setPadded(e element, value string, padding byte) command {
	if value == "" {
		return c
	}
	c[e] = []byte(value)
	if len(value)%2 == 1 {
		c[e] = append(c[e], padding)
	}
	return c
}

func (c command) encode() []byte {
	var body []byte
	for _, e := range slices.Sorted(maps.Keys(c)) {
		body = appendElement(body, e, c[e])
	}
	return append(appendElement(nil, groupLength, binary.LittleEndian.AppendUint32(nil, uint32(len(body)))), body...)
}

func appendElement(to []byte, e element, value []byte) []byte {
	to = binary.LittleEndian.AppendUint16(append(to, 0, 0), uint16(e))
	return append(binary.LittleEndian.AppendUint32(to, uint32(len(value))), value...)
}

func decodeCommand(data []byte) (command, error) {
	c := command{}
	for len(data) > 0 {
		if len(data) < 8 {
			return nil, invalid("a command's element is cut short")
		}
		group, e := binary.LittleEndian.Uint16(data), element(binary.LittleEndian.Uint16(data[2:]))
		length := binary.LittleEndian.Uint32(data[4:])
		if data = data[8:]; uint64(length) > uint64(len(data)) {
			return nil, invalid("element (%04X,%04X) runs past the end of its command", group, e)
		}
		if group == 0 && e != groupLength {
			c[e] = data[:length]
		}
		data = data[length:]
	}
	if c.number(commandField) < 0 || c.number(dataSetType) < 0 {
		return nil, invalid("a command lacks its Command Field or Command Data Set Type")
	}
	return c, nil
}
