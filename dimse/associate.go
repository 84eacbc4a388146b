package dimse

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"dentinel/internal/dicom"
)

// Item types of A-ASSOCIATE-RQ and -AC (PS3.8 section 9.3.2, PS3.7 annex D).
const (
	itemApplicationContext    = 0x10
	itemProposedContext       = 0x20
	itemAnsweredContext       = 0x21
	itemAbstractSyntax        = 0x30
	itemTransferSyntax        = 0x40
	itemUserInformation       = 0x50
	itemMaximumLength         = 0x51
	itemImplementationClass   = 0x52
	itemRoleSelection         = 0x54
	itemImplementationVersion = 0x55
)

// Results for a presentation context (PS3.8 section 9.3.3.2).
const (
	contextAccepted       = 0
	contextUserRejection  = 1
	contextClassRejected  = 3
	contextSyntaxRejected = 4
)

const (
	associateFixedSize = 68
	aeTitleSize        = 16
	maxContexts        = 128
	// minPDU leaves room for a fragment of two bytes.
	minPDU = pdvHeaderSize + 2
)

// associate is an A-ASSOCIATE-RQ or -AC, which share one layout.
type associate struct {
	version         uint16
	called, calling string
	application     string
	contexts        []contextItem
	maxLength       uint32 // 0 is no limit
	roles           []role
}

type contextItem struct {
	id       byte
	result   byte   // in an answer
	class    string // in a proposal
	syntaxes []string
}

// A role says whether the requestor asks, or is allowed, to be the SCU or the SCP of a SOP class (PS3.7 section
// D.3.3.4).
type role struct {
	class    string
	scu, scp bool
}

func newAssociate(called, calling string) *associate {
	return &associate{version: 1, called: called, calling: calling, application: applicationContext, maxLength: maxPDU}
}

func (a *associate) role(class string) (role, bool) {
	for _, r := range a.roles {
		if r.class == class {
			return r, true
		}
	}
	return role{class: class, scu: true}, false
}

func (a *associate) encode(kind byte) []byte {
	body := append(binary.BigEndian.AppendUint16(nil, a.version), 0, 0)
	body = append(body, padTitle(a.called)...)
	body = append(body, padTitle(a.calling)...)
	body = append(body, make([]byte, 32)...)
	body = appendItem(body, itemApplicationContext, []byte(a.application))
	for _, c := range a.contexts {
		item, value := byte(itemAnsweredContext), []byte{c.id, 0, c.result, 0}
		if kind == pduAssociateRequest {
			item, value = itemProposedContext, appendItem(value, itemAbstractSyntax, []byte(c.class))
		}
		for _, syntax := range c.syntaxes {
			value = appendItem(value, itemTransferSyntax, []byte(syntax))
		}
		body = appendItem(body, item, value)
	}
	user := appendItem(nil, itemMaximumLength, binary.BigEndian.AppendUint32(nil, a.maxLength))
	user = appendItem(user, itemImplementationClass, []byte(dicom.ImplementationUID))
	for _, r := range a.roles {
		value := append(binary.BigEndian.AppendUint16(nil, uint16(len(r.class))), r.class...)
		user = appendItem(user, itemRoleSelection, append(value, flag(r.scu), flag(r.scp)))
	}
	user = appendItem(user, itemImplementationVersion, []byte(dicom.ImplementationName))
	return encodePDU(kind, appendItem(body, itemUserInformation, user))
}

func padTitle(title string) []byte {
	field := bytes.Repeat([]byte{' '}, aeTitleSize)
	copy(field, title)
	return field
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func appendItem(to []byte, kind byte, value []byte) []byte {
	return append(binary.BigEndian.AppendUint16(append(to, kind, 0), uint16(len(value))), value...)
}

// decodeAssociate skips the items that it does not know (PS3.8 section 9.3.1).
func decodeAssociate(body []byte) (*associate, error) {
	if len(body) < associateFixedSize {
		return nil, invalid("an association PDU of only %d bytes", len(body))
	}
	a := &associate{
		version: binary.BigEndian.Uint16(body), called: decodeTitle(body[4:20]), calling: decodeTitle(body[20:36]),
	}
	err := eachItem(body[associateFixedSize:], func(kind byte, value []byte) error {
		switch kind {
		case itemApplicationContext:
			a.application = trim(value)
		case itemProposedContext, itemAnsweredContext:
			return a.decodeContext(value)
		case itemUserInformation:
			return eachItem(value, a.decodeUserItem)
		}
		return nil
	})
	return a, err
}

// decodeTitle stops at a NUL, after which a peer written in C may leave anything.
func decodeTitle(field []byte) string {
	title, _, _ := bytes.Cut(field, []byte{0})
	return trim(title)
}

func (a *associate) decodeContext(value []byte) error {
	if len(value) < 4 {
		return invalid("a presentation context of only %d bytes", len(value))
	}
	if len(a.contexts) == maxContexts {
		return invalid("more than %d presentation contexts", maxContexts)
	}
	c := contextItem{id: value[0], result: value[2]}
	for _, earlier := range a.contexts {
		if earlier.id == c.id {
			return invalid("presentation context %d occurs twice", c.id)
		}
	}
	err := eachItem(value[4:], func(kind byte, value []byte) error {
		switch uid := trim(value); {
		case kind == itemAbstractSyntax:
			c.class = uid
		case kind == itemTransferSyntax && uid != "":
			c.syntaxes = append(c.syntaxes, uid)
		}
		return nil
	})
	a.contexts = append(a.contexts, c)
	return err
}

func (a *associate) decodeUserItem(kind byte, value []byte) error {
	switch kind {
	case itemMaximumLength:
		if len(value) != 4 {
			return invalid("a maximum length item of %d bytes", len(value))
		}
		if a.maxLength = binary.BigEndian.Uint32(value); a.maxLength != 0 && a.maxLength < minPDU {
			return invalid("a maximum PDU length of %d bytes, which can carry nothing", a.maxLength)
		}
	case itemRoleSelection:
		end := len(value) - 2
		if end < 2 || int(binary.BigEndian.Uint16(value)) != end-2 {
			return invalid("a malformed role selection")
		}
		a.roles = append(a.roles, role{trim(value[2:end]), value[end] != 0, value[end+1] != 0})
	}
	return nil
}

func eachItem(data []byte, visit func(kind byte, value []byte) error) error {
	for len(data) > 0 {
		if len(data) < 4 {
			return invalid("an item's header is cut short")
		}
		end := 4 + int(binary.BigEndian.Uint16(data[2:]))
		if end > len(data) {
			return invalid("item %#02x runs past the end of its PDU", data[0])
		}
		if err := visit(data[0], data[4:end]); err != nil {
			return err
		}
		data = data[end:]
	}
	return nil
}

func checkTitle(title string) error {
	if trim([]byte(title)) == "" || len(title) > aeTitleSize || longString(title) != title {
		return fmt.Errorf("AE title %q is not 1 to 16 ASCII characters without a backslash", title)
	}
	return nil
}
