package console

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"dentinel/internal/console/account"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

const toOrthanc = "destinations: [{name: pacs, ae_title: ORTHANC, address: %q, release: %s}]\n"

func TestBrowserFromFirstSignInToAReport(t *testing.T) {
	t.Parallel()
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{})
	s := newSite(t, "")
	b := s.browser()

	b.open("/")
	b.inspect("login")
	firstPassword := filepath.Join(s.Dir, "data", "console", "first-password")
	first := strings.TrimSpace(string(must.Get(os.ReadFile(firstPassword))))
	s.Secrets = append(s.Secrets, first)
	b.fill("name", "admin", "password", "a wrong guess\r")
	b.see("[role=alert]", "The name or the password is wrong")
	b.inspect("login-failing")
	b.fill("password", first+"\r")
	b.see("h1", "Choose a password")
	b.inspect("password")
	b.fill("current", first, "password", password, "again", password+"\r")
	b.see(".empty", "No study has arrived yet")
	if _, err := os.Stat(firstPassword); err == nil {
		t.Error("the first password is still on disk")
	}
	for _, page := range []string{
		"studies", "worklist", "delivery", "acceptance", "conflicts", "peers", "accounts", "account",
	} {
		b.open("/" + page)
		b.inspect(page + "-empty")
	}

	b.open("/peers")
	if s.trySend("CBCT1", odalys) == nil {
		t.Fatal("an unknown modality was let in")
	}
	b.see("#rejections", "from 127.0.0.1, calling DENTINEL")
	b.inspect("peers-rejected")
	b.click("#rejections button", "Allow")
	b.see("#modalities", "CBCT1")

	b.click("#add-destination", "")
	b.see("h1", "Add a destination")
	b.fill("name", "pacs", "ae_title", "ORTHANC", "address", "no port\r")
	b.see("[role=alert]", "host and a port")
	b.inspect("destination-failing")
	b.fill("address", pacs.Address+"\r")
	b.click("#destinations button", "Echo")
	b.see("[role=status]", "The echo was answered by pacs")
	b.inspect("peers")
	b.click("#modalities a", "Edit")
	b.see("h1", "Modality CBCT1")
	b.inspect("modality")
	if settings := must.Get(os.ReadFile(filepath.Join(s.Dir, "settings.yaml"))); string(settings) != basics {
		t.Errorf("the settings file was changed to %s", settings)
	}

	// From here on nothing reloads a page but the page itself.
	b.open("/studies")
	lift := s.cue("slow")
	s.send(odalys, admin.Analysing)
	b.see("#studies tr", "Analysing")
	b.click(".opens", "Quillfeather, Odalys")
	b.see("#summary", "The report appears here")
	b.inspect("study-analysing")
	lift()
	b.see("#summary .pill", "Delivered")
	if got := len(pacs.Instances(t)); got != 5 {
		t.Errorf("Orthanc holds %d objects", got)
	}

	b.click(".sentence", "48 · Filling")
	b.see(".spot", "Not in the report: a missing tooth cannot be filled")
	b.click(".sentence", "Tooth 47 lies close to the right mandibular canal")
	b.see(".spot", "88%")
	b.see(".spot", "0.8 mm")
	b.until(`[...document.querySelectorAll(".spot:not([hidden]) img")].filter(e => e.naturalWidth).length === 3`)
	b.see(".tooth.shown", "47")
	b.click("#rewriting summary", "")
	b.see("#rewriting tr:has(.bad) del", "Teeth 37 and 48 are absent.")
	b.click("#record summary", "")
	b.see("#record", "For the dentist to fill in")
	b.inspect("study")
	b.click("#chart-21", "")
	b.press(kb.ArrowDown)
	b.until(
		`document.activeElement.id === "chart-31" && document.querySelector(".spot:not([hidden])").dataset.tooth === "31"`)

	b.click("#retract", "")
	b.fill("reason", "Sent for the wrong visit")
	b.inspect("study-retracting")
	b.press("\r")
	b.see("#summary", "Copies to check by hand")
	b.see("#summary td", "Delivered")
	b.inspect("study-retracted")
	b.open("/audit")
	b.see("tr", "retract")
	b.inspect("audit")
}

func TestBrowserCorrectsAndSigns(t *testing.T) {
	t.Parallel()
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{})
	s := newSite(t, scanner+toOrthanc, pacs.Address, "after_review")
	s.staff("ada", account.Reporter)
	colleague := s.staff("ben", account.Reporter)
	job := s.send(odalys, admin.Review)
	normal := scan{"Brandt^Tomas", "MRN20018", 2, wholeScan}
	s.send(normal, admin.Review)

	b := s.browser()
	b.signIn("ada")
	b.see("#worklist", "Brandt")
	b.inspect("worklist")
	b.press("j\r")
	b.see("h1", "Quillfeather")

	b.see("#report", "lies close to")
	b.click(".pick", "47")
	b.press("r")
	b.see(".finding.rejected", "47")
	b.lacks("#report", "Tooth 47 lies close to")
	b.press("a")
	b.see(".finding.accepted", "")

	b.press("n")
	b.choose("label", "caries")
	b.fill("tooth", "11")
	b.inspect("review-adding")
	b.press("\r")
	b.see("#report", "Tooth 11 shows caries")
	b.press("m")
	b.fill("tooth", "11", "to", "21")
	b.click("#crossing", "")
	b.press("\r")
	b.see("#report", "Tooth 21 shows caries")
	b.press("u")
	b.see("#report", "Tooth 11 shows caries")
	b.press("m")
	b.fill("tooth", "11", "to", "12\r")
	b.see("#refusal", "that would give the order 12, 11, 13")
	b.click("#refusal button", "")
	b.click(".pick", "Caries")
	b.press("m")
	b.click("#renumber [name=finding]", "")
	b.fill("to", "12\r")
	b.see("#report", "Tooth 12 shows caries")
	b.press("t")
	b.fill("tooth", "28\r")
	b.see("#report", "21-28 are present")
	b.press("n")
	b.choose("label", "impacted_or_disodontiasis")
	b.choose("direction", "horizontal")
	b.fill("tooth", "28")
	b.inspect("review-describing")
	b.press("\r")
	b.see("#report", "Tooth 28 is impacted or malerupted (horizontal)")
	b.press("u")
	b.lacks("#report", "Tooth 28 is impacted")
	b.press("u")
	b.lacks("#report", "21-28 are present")

	// A colleague writes first: nothing of theirs is lost, nor of ours, and no keys that were on their way can sign.
	colleague.post("/studies/"+job.ID+"/review", "version", colleague.version(job), "op", "impression", "text",
		"Compare with last year.").want(http.StatusOK)
	b.press("i<b>")
	b.press(kb.Escape + "s\r")
	b.see("#refusal", "has changed since it was loaded")
	b.press(" \r" + kb.Escape + kb.Escape + "s\r")
	b.click("#refusal button", "")
	b.see("#kept", "<")
	b.until(`document.getElementById("impression").value === "Compare with last year."`)
	b.inspect("review-failing")
	b.until(`(e => (e.focus(), e.select(), true))(document.getElementById("impression"))`)
	b.press("Restore tooth 12 <soon>." + kb.Escape)
	b.see("#report", "Restore tooth 12 <soon>.")
	b.see("#saved", "Saved")
	b.click("#chart-12", "")
	b.inspect("review")

	if held := pacs.Instances(t); len(held) > 0 {
		t.Fatalf("Orthanc holds %v before the signature", held)
	}
	b.press("s")
	b.see("#sign", "Dr Ada Okafor")
	b.inspect("review-signing")
	b.press("\r")
	b.see("h1", "Brandt")
	signed := s.await(odalys, admin.Delivered)
	wantVerified(t, pacs, "Tooth 12 shows caries", "Restore tooth 12 <soon>.")

	b.press("s\r") // all that a normal case takes
	b.see(".empty", "Nothing to sign")
	s.await(normal, admin.Delivered)

	b.open("/studies/" + signed.Scan)
	b.see(".pill", "Verified")
	b.inspect("study-signed")
	b.open("/acceptance")
	b.see("tr", "stand-in")
	b.inspect("acceptance")
	var rates review.Rates
	must.Do(s.Call(t.Context(), get, "/acceptance", nil, &rates))
	if got := rates.ByModel[0]; got.Rejected != 1 || got.Added != 1 {
		t.Errorf("the model's rates are %+v", got)
	}
}

func wantVerified(t *testing.T, pacs *peertest.Orthanc, texts ...string) {
	t.Helper()
	const verifyingObserverSequence, verifyingObserverName = 0x0040A073, 0x0040A075
	held, verified := pacs.Instances(t), 0
	for _, instance := range held {
		content := pacs.Get(t, "/instances/"+instance.ID+"/file")
		save(t, instance.SOPInstanceUID+".dcm", content)
		if instance.Modality != "SR" {
			continue
		}
		object := must.Get(dicom.Read(bytes.NewReader(content)))
		observer := object.Item(verifyingObserverSequence).String(verifyingObserverName)
		if object.String(dicom.VerificationFlag) == "VERIFIED" && strings.Contains(observer, "Okafor") {
			verified++
		}
		for _, text := range texts {
			if instance.SOPClassUID == dicom.BasicTextSRStorage && !bytes.Contains(content, []byte(text)) {
				t.Errorf("the text report lacks %q", text)
			}
		}
	}
	if len(held) != 5 || verified != 2 {
		t.Errorf("Orthanc holds %d objects, of which %d are reports that Dr Okafor verified", len(held), verified)
	}
}

func TestBrowserOnABadDay(t *testing.T) {
	t.Parallel()
	down := peertest.FreeAddress(t)
	s := newSite(t, scanner+toOrthanc, down, "auto")
	s.staff("root", account.Administrator)
	s.staff("ada", account.Reporter).token()
	s.send(odalys, admin.Delivering)
	twin := scan{"Marchetti^Livia", "MRN90112", odalys.mouth, wholeScan}
	s.send(twin, admin.Held)
	markup := scan{`<b>Bold</b>^"'</td><img>`, "<script>1</script>", 3, 4}
	s.send(markup, admin.Refused)
	repair := s.cue("broken")
	unlucky := scan{"Wolfeschlegelsteinhausen-Bergerdorff^Maximiliane Henriette", "MRN31337", 4, wholeScan}
	failed := s.send(unlucky, admin.Failed)
	repair()

	b := s.browser()
	b.signIn("root")
	b.see(".opens", `<b>Bold</b>, "'</td><img>`)
	b.inspect("studies-failing")
	b.press("/marchetti\r")
	b.until(`document.querySelectorAll(".opens").length === 1`)
	b.open("/studies?show=trouble")
	b.click(".opens", "Bold")
	b.see("#summary .notice", "too few slices")
	b.inspect("study-refused")

	b.open("/studies/" + failed.Scan)
	b.inspect("study-failed")
	b.click("#retry", "")
	b.see("#report", "")

	b.open("/conflicts")
	b.see(".differs", "Quillfeather")
	b.see(".differs", "Marchetti")
	b.inspect("conflicts")
	b.click("#conflicts a", "Release or retract")
	b.see("#release", "")
	b.inspect("study-held")
	b.click("#release", "")
	b.click("dialog button", "Release")
	s.await(twin, admin.Delivering)

	b.open("/peers")
	b.click("#destinations button", "Echo")
	b.see("[role=alert]", "")
	b.inspect("peers-failing")
	b.open("/delivery")
	b.see("td .trouble", "")
	b.inspect("delivery-failing")
	b.click("#pause", "Pause")
	b.see(".strip", "Delivery is paused")
	b.inspect("delivery-paused")
	peertest.StartOrthanc(t, peertest.OrthancOptions{Address: down})
	b.click("#pause", "Resume")
	b.see("#delivery", "Nothing is owed")

	b.open("/accounts")
	b.choose("role", "reporter")
	b.fill("name", "ben", "full_name", "Dr Ben Lindqvist\r")
	b.see(".secret", "-")
	b.inspect("accounts")
	b.open("/studies/0123456789abcdef")
	b.see("h1", "Not found")
	b.inspect("not-found")

	b.open("/studies")
	must.Get(s.ResetAccount(t.Context(), "root"))
	b.see("h1", "Sign in") // by itself, as the session has ended
}
