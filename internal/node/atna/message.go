// Package atna sends the audit log to an audit record repository, as IHE ATNA asks (ITI-20): DICOM audit messages
// (PS3.15 A.5) over syslog with TLS (RFC 5424 and RFC 5425).
package atna

import (
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"net/netip"
	"strings"

	"dentinel/internal/node/hl7"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
)

// The types have the names and the order of the schema in PS3.15 A.5.1.
type (
	auditMessage struct {
		XMLName                         xml.Name `xml:"AuditMessage"`
		EventIdentification             eventIdentification
		ActiveParticipant               []activeParticipant
		AuditSourceIdentification       auditSource
		ParticipantObjectIdentification []participantObject
	}
	eventIdentification struct {
		EventActionCode         string `xml:",attr"`
		EventDateTime           string `xml:",attr"`
		EventOutcomeIndicator   int    `xml:",attr"`
		EventID                 code
		EventTypeCode           []code
		EventOutcomeDescription string `xml:",omitempty"`
	}
	activeParticipant struct {
		UserID                     string `xml:",attr"`
		AlternativeUserID          string `xml:",attr,omitempty"`
		UserIsRequestor            bool   `xml:",attr"`
		NetworkAccessPointID       string `xml:",attr,omitempty"`
		NetworkAccessPointTypeCode int    `xml:",attr,omitempty"`
		RoleIDCode                 *code
		MediaIdentifier            *mediaIdentifier
	}
	mediaIdentifier struct{ MediaType code }
	auditSource     struct {
		AuditSourceID       string `xml:",attr"`
		AuditSourceTypeCode code
	}
	participantObject struct {
		ParticipantObjectID           string `xml:",attr"`
		ParticipantObjectTypeCode     int    `xml:",attr"`
		ParticipantObjectTypeCodeRole int    `xml:",attr"`
		ParticipantObjectIDTypeCode   code
		ParticipantObjectName         *string
		ParticipantObjectQuery        string `xml:",omitempty"`
	}
	code struct {
		Code   string `xml:"csd-code,attr"`
		System string `xml:"codeSystemName,attr,omitempty"`
		Text   string `xml:"originalText,attr,omitempty"`
	}
)

func dcm(value, meaning string) *code { return &code{value, "DCM", meaning} }

// The roles of CID 402.
var (
	application      = dcm("110150", "Application")
	destination      = dcm("110152", "Destination Role ID")
	source           = dcm("110153", "Source Role ID")
	destinationMedia = dcm("110154", "Destination Media")
)

// The events of CID 400.
var (
	applicationActivity  = dcm("110100", "Application Activity")
	auditLogUsed         = dcm("110101", "Audit Log Used")
	instancesAccessed    = dcm("110103", "DICOM Instances Accessed")
	instancesTransferred = dcm("110104", "DICOM Instances Transferred")
	studyDeleted         = dcm("110105", "DICOM Study Deleted")
	export               = dcm("110106", "Export")
	patientRecord        = dcm("110110", "Patient Record")
	query                = dcm("110112", "Query")
	securityAlert        = dcm("110113", "Security Alert")
	userAuthentication   = dcm("110114", "User Authentication")
)

// An event is how an action of the audit log is coded.
type event struct {
	id          *code
	action      string // create, read, update, delete or execute, by its initial
	kind        *code  // of CID 401 or CID 403
	actor, node *code  // their roles
	failed      bool
}

func eventOf(e index.Entry) event {
	switch e.Action {
	case audit.Store:
		return event{id: instancesTransferred, action: "C", actor: source, node: destination}
	case audit.Retrieve, audit.Deliver:
		return event{id: instancesTransferred, action: "R", actor: destination, node: source}
	case audit.View, audit.Search, audit.Query, audit.Fetch, "find patient":
		if e.Scan != "" {
			return event{id: instancesAccessed, action: "R"}
		}
		return event{id: query, action: "E", actor: source, node: destination}
	case "download", "backup", "export signed", "export patient":
		return event{id: export, action: "R", actor: destination, node: source}
	case "delete":
		return event{id: studyDeleted, action: "D"}
	case "erase":
		return event{id: patientRecord, action: "D"}
	case audit.SignIn, audit.UseToken:
		return event{id: userAuthentication, action: "E", kind: dcm("110122", "Login")}
	case audit.FailedSignIn, audit.FailedToken:
		return event{id: userAuthentication, action: "E", kind: dcm("110122", "Login"), failed: true}
	case audit.SignOut:
		return event{id: userAuthentication, action: "E", kind: dcm("110123", "Logout")}
	case audit.Read, audit.Export:
		return event{id: auditLogUsed, action: "R"}
	case audit.Start:
		return event{id: applicationActivity, action: "E", kind: dcm("110120", "Application Start"), node: application}
	case audit.Stop:
		return event{id: applicationActivity, action: "E", kind: dcm("110121", "Application Stop"), node: application}
	case audit.Denied:
		return event{id: securityAlert, action: "E", kind: dcm("110132", "Use of Restricted Function"), failed: true}
	case "account", "password", "token":
		return event{id: securityAlert, action: "E", kind: dcm("110137", "User Security Attributes Changed")}
	}
	if e.Scan != "" {
		return event{id: instancesAccessed, action: "U"}
	}
	return event{id: securityAlert, action: "E", kind: dcm("110131", "Software Configuration")}
}

const (
	timeLayout   = "2006-01-02T15:04:05.000Z07:00"
	minorFailure = 4
	unknown      = "<none>" // for an ID that the message must have
)

// message returns the XML of a line of the audit log.
func (r Repository) message(e index.Entry) ([]byte, error) {
	coded, own := eventOf(e), code{strings.ReplaceAll(e.Action, " ", "-"), "99DENTINEL", e.Action}
	m := auditMessage{
		EventIdentification: eventIdentification{
			EventActionCode: coded.action, EventDateTime: e.Time.UTC().Format(timeLayout), EventID: *coded.id,
			EventTypeCode: []code{own}, EventOutcomeDescription: e.Detail,
		},
		ActiveParticipant:               r.participants(e, coded),
		AuditSourceIdentification:       auditSource{r.aeTitle + "@" + r.host, code{Code: "4"}}, // an application server
		ParticipantObjectIdentification: r.objects(e, coded, own),
	}
	if coded.kind != nil {
		m.EventIdentification.EventTypeCode = []code{*coded.kind, own}
	}
	if coded.failed {
		m.EventIdentification.EventOutcomeIndicator = minorFailure
	}
	text, err := xml.Marshal(m)
	return append([]byte(strings.TrimSpace(xml.Header)), text...), err
}

func participant(name, address string, role *code, requestor bool) activeParticipant {
	const machineName, ipAddress = 1, 2
	p := activeParticipant{UserID: name, UserIsRequestor: requestor, NetworkAccessPointID: address, RoleIDCode: role}
	if _, err := netip.ParseAddr(address); err == nil {
		p.NetworkAccessPointTypeCode = ipAddress
	} else if address != "" {
		p.NetworkAccessPointTypeCode = machineName
	}
	return p
}

func (r Repository) participants(e index.Entry, coded event) []activeParticipant {
	byNode := e.Action == audit.Deliver
	node := participant(r.aeTitle, r.host, coded.node, byNode)
	node.AlternativeUserID = "AETITLES=" + r.aeTitle
	if coded.id == applicationActivity {
		return []activeParticipant{node}
	}
	all := []activeParticipant{participant(e.Actor, e.Address, coded.actor, !byNode), node}
	if coded.id == export {
		media := participant(cmp.Or(e.Detail, e.Action), "", destinationMedia, false)
		media.MediaIdentifier = &mediaIdentifier{*dcm("110037", "URI")}
		all = append(all, media)
	}
	return all
}

func (r Repository) objects(e index.Entry, coded event, own code) []participantObject {
	const person, system = 1, 2                          // types
	const ofPatient, report, securityResource = 1, 3, 13 // roles
	id := hl7.Escape(cmp.Or(e.PatientID, unknown))
	if e.Issuer != "" {
		id += "^^^" + hl7.Escape(e.Issuer)
	}
	patient := participantObject{id, person, ofPatient, code{"2", "RFC-3881", "Patient Number"}, new(""), ""}
	switch {
	case e.Scan != "":
		study := participantObject{
			cmp.Or(e.StudyUID, unknown), system, report, *dcm("110180", "Study Instance UID"), new("scan " + e.Scan), "",
		}
		return []participantObject{study, patient}
	case coded.id == patientRecord:
		return []participantObject{patient}
	case coded.id == query: // The keys are never kept, since they may name a patient.
		withheld := base64.StdEncoding.EncodeToString([]byte("withheld"))
		return []participantObject{{own.Code, system, report, own, nil, withheld}}
	case coded.id == auditLogUsed:
		return []participantObject{
			{"/audit", system, securityResource, code{"12", "RFC-3881", "URI"}, new("Security Audit Log"), ""},
		}
	}
	return nil
}
