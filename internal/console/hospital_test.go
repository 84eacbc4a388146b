package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/peertest"
	"dentinel/sr"
)

// The analysis is the stand-in. All else is the real node, with real peers over TLS.
func TestAHospitalGetsASignedReportEverywhereAndAMergeMovesIt(t *testing.T) {
	t.Parallel()
	const group, theirs, newID = "cn=reporters," + peertest.LDAPBase, "otter saddle 9034", "MRN90112"
	c, syslog, adtPort := peertest.NewCertificates(t), peertest.FreeAddress(t), peertest.FreeAddress(t)
	directory, repository := peertest.StartSlapd(t, c), peertest.StartRsyslog(t, syslog, c)
	pacs, ris := peertest.StartOrthanc(t, peertest.OrthancOptions{}), peertest.StartRIS(t, "", c)
	directory.Add(group, "groupOfNames", "member", directory.AddPerson("ada", "Dr Ada Okafor", theirs))
	s := newSite(t, scanner+`
destinations:
  - {name: pacs, ae_title: ORTHANC, address: %q, release: after_review}
  - {name: ris, hl7: %q, release: after_review, tls: &client {ca: %[3]q, certificate: %[4]q, key: %[5]q}}
hl7: {listen: %[6]q, hosts: [127.0.0.1], tls: {client_ca: %[3]q, certificate: %[4]q, key: %[5]q}}
audit: {repository: %[7]q, tls: *client}
sign_in:
  ldap: {url: %[8]q, tls: *client, username: %q, password: %q, base: %q, groups: [{name: %q, role: reporter}]}
`, pacs.Address, ris.Address, c.CAFile, c.CertFile, c.KeyFile, adtPort, syslog, directory.LDAPS, peertest.LDAPManager,
		peertest.LDAPPassword, peertest.LDAPBase, group)
	s.Secrets = append(s.Secrets, theirs, newID)

	inPACS := func(patientID string) (descriptions []string) {
		var series []struct {
			MainDicomTags struct{ SeriesDescription string }
		}
		pacs.JSON(t, "/tools/find", map[string]any{
			"Level": "Series", "Expand": true, "Query": map[string]string{"PatientID": patientID},
		}, &series)
		for _, one := range series {
			descriptions = append(descriptions, one.MainDicomTags.SeriesDescription)
		}
		return descriptions
	}
	wantSigned := func(patientID string) {
		t.Helper()
		got := inPACS(patientID)
		if len(got) != len(sr.Kinds()) || strings.Count(fmt.Sprint(got), "Dentinel signed") != len(got) {
			t.Errorf("Orthanc has %q for %s", got, patientID)
		}
	}
	awaitEvent := func(action, user, patientID string) {
		t.Helper()
		peertest.Eventually(t, action+" by "+user+" in the audit repository", func() bool {
			return slices.ContainsFunc(repository.Messages(), func(m string) bool {
				return strings.Contains(m, `originalText="`+action+`"`) && strings.Contains(m, `UserID="`+user+`"`) &&
					(patientID == "" || strings.Contains(m, `ParticipantObjectID="`+patientID+`"`))
			})
		})
	}

	draft, ada := s.send(odalys, admin.Review), s.stranger()
	ada.post("/login", "name", "ada", "password", theirs).want(http.StatusSeeOther)
	ada.signCurrent(draft.Scan)
	s.await(odalys, admin.Delivered)
	wantSigned(odalys.id)
	final := ris.Accepted(1)[0]
	final.Want(t, "OBR-25", "F", "PID-3", odalys.id, "OBR-18", draft.Accession, "OBR-32.1.2", "Dr Ada Okafor",
		"OBX1-5", draft.StudyUID, "OBX4-2", "")
	if !strings.Contains(final["OBX3-5"], "signed report (VERIFIED)") {
		t.Errorf("the RIS got\n%s", final["OBX3-5"])
	}
	awaitEvent("store", "CBCT1", odalys.id)
	awaitEvent("sign-in", "ada", "")
	awaitEvent("sign", "ada", odalys.id)
	awaitEvent("deliver", "pacs", odalys.id)
	awaitEvent("deliver", "ris", odalys.id)

	tell(t, adtPort, c, adt(newID, odalys.name, "19710309", odalys.id))
	s.await(scan{id: newID}, admin.Delivered)
	wantSigned(newID)
	peertest.Eventually(t, "a rejection note under the old ID", func() bool {
		return slices.Contains(inPACS(odalys.id), "Dentinel rejection note")
	})
	got := ris.Messages()
	if statusesOf(got) != "FXF" {
		t.Fatalf("the RIS got %s", statusesOf(got))
	}
	got[1].Want(t, "PID-3", odalys.id, "OBR-18", draft.Accession)
	got[2].Want(t, "PID-3", newID, "OBR-18", draft.Accession, "OBR-32.1.2", "Dr Ada Okafor", "OBX3-5", final["OBX3-5"])
	awaitEvent("correct-identity", "ADT feed", newID)
	awaitEvent("deliver", "ris", newID)
}
