package console

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"dentinel/internal/console/account"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// drag presses the mouse at a fraction of an element's box, and moves it by some pixels.
func (b *browser) drag(selector string, x, y, right, down float64) {
	b.t.Helper()
	b.until(`document.querySelector(%q) && !document.querySelector(".pane[aria-busy]")`, selector)
	at := must.Get(chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(
		`(box => [box.x + %v * box.width, box.y + %v * box.height])(document.querySelector(%q).getBoundingClientRect())`,
		x, y, selector))))
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, at[0], at[1], chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0]+right/2, at[1]+down/2, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0]+right, at[1]+down, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, at[0]+right, at[1]+down, chromedp.ButtonLeft))
}

func evaluate[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	return must.Get(chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...))))
}

// changes waits for an action to change the picture of a pane.
func (b *browser) changes(pane string, action func()) {
	b.t.Helper()
	b.until(`!document.querySelector(".pane[aria-busy]")`)
	picture := fmt.Sprintf(`document.querySelector("#pane-%s canvas").toDataURL()`, pane)
	b.until("(window.before = %s)", picture)
	action()
	b.until(`%s !== window.before && !document.querySelector(".pane[aria-busy]")`, picture)
}

// pixelsOf converts millimetres in the cut across the arch.
func (b *browser) pixelsOf(mm float64) float64 {
	return mm * evaluate[float64](b,
		`(e => e.getBoundingClientRect().width / e.viewBox.baseVal.width)(document.querySelector("#pane-across svg"))`)
}

// holds waits for a text in an element that a dialog may cover.
func (b *browser) holds(selector, text string) {
	b.t.Helper()
	b.until("document.querySelector(%q)?.textContent.includes(%q)", selector, text)
}

// paste puts a text into the box that has the focus, at once.
func (b *browser) paste(text string) {
	b.t.Helper()
	b.until(`document.execCommand("insertText", false, %q)`, text)
}

func TestBrowserReadsMeasuresAndRedrawsTheCanal(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	s.staff("ada", account.Reporter)
	whole := scan{odalys.name, odalys.id, odalys.mouth, 80}
	job := s.send(whole, admin.Analysed)
	b := s.browser()
	b.signIn("ada")
	b.open("/studies/" + job.Scan + "/review")
	b.press("t")
	b.choose("state", "absent")
	b.fill("tooth", "46\r")
	b.see(".finding.shown", "46")

	b.press("v")
	b.see("#reader-source", "The scan's own voxels, 1.00 mm")
	b.until(`(e => e.scrollHeight <= e.clientHeight)(document.getElementById("reader"))`)
	b.changes("across", func() { b.drag("#reader-overview", 0.4, 0.6, 60, 0) })
	b.changes("axial", func() { b.click("#pane-axial .film", ""); b.press(kb.PageDown) })
	b.changes("axial", func() { b.press("+") })
	b.changes("axial", func() { b.click("#window", "") })
	b.press(kb.Escape)

	b.click("#chart-46", "")
	b.press("v")
	b.click("#tools button", "Measure")
	b.drag("#pane-across svg", 0.5, 0.5, 0, b.pixelsOf(10))
	b.see("#reader-use", "Use 10.0 mm as")
	b.click("#reader-use button", "Save")
	b.holds("#report", "Edentulous ridge in position 46 (bone height from crest to canal 10.0 mm")
	b.drag("#pane-across .caliper circle:last-of-type", 0.5, 0.5, 0, -b.pixelsOf(2))
	b.holds(
		"#report",
		"Added or corrected by Dr Ada Okafor: Mandibular alveolar atrophy (bone height from crest to canal 8.0 mm",
	)

	b.click("#tools button", "Canal")
	b.drag("#pane-across ellipse.canal", 0.5, 0.5, 0, b.pixelsOf(1.5))
	b.holds("#report", "Added or corrected by Dr Ada Okafor: The line of the right mandibular canal is redrawn.")
	// The height now ends on the wall of the canal, and is too great for atrophy.
	b.holds("#report", "position 46 (bone height from crest to canal 11.5 mm")
	b.holds("#pane-along .caliper", "11.5 mm")
	b.until(`!document.querySelector("#report").textContent.includes("atrophy")`)
	b.inspect("reader")

	b.click("#pane-across button", "Key image")
	b.paste("Lingual undercut <here>.")
	b.choose("jaw", "mandible")
	b.click("#save-note", "")
	b.holds("#report", "Written by Dr Ada Okafor: Lingual undercut <here>.")
	b.click("#reader button", "Close")
	b.click(".remark span", "Lingual")
	b.until(`document.querySelector(".spot:not([hidden]) .key-image")?.naturalWidth === 640`)
	b.lacks("#kept", "undercut")
	b.inspect("review-measured")
	b.do(chromedp.EmulateViewport(1280, 800))
	if rows := evaluate[float64](b, `parseFloat(getComputedStyle(document.querySelector("#findings ul")).maxHeight) / `+
		`document.querySelector(".finding").offsetHeight`); rows < 8 {
		t.Errorf("the list of findings has room for %.1f rows", rows)
	}

	b.press("s")
	b.see("#sign", "The line of the right mandibular canal is redrawn.")
	b.inspect("review-signing-changes")
	b.press("\r")
	b.see(".empty", "Nothing to sign")
	b.open("/studies/" + job.Scan)
	b.click("#to-planning", "")
	b.see(".plan", "corrected by Dr Ada Okafor")
	b.until(`document.querySelector(".plan img").naturalWidth`)
	b.inspect("planning")
	pdf := s.staff("vic", account.Viewer).get("/studies/" + job.Scan + "/files/report.pdf").want(http.StatusOK).text
	save(t, "signed.pdf", []byte(pdf))
	for _, want := range []string{"Key images", "Implant site: position 46", "Dr Ada Okafor: Lingual undercut <here>."} {
		if !strings.Contains(textOfPDF(t, pdf), want) {
			t.Errorf("the PDF lacks %q", want)
		}
	}
}

// The reporter says what a typical written report does: an implant with its crown, a root-filled and crowned
// neighbour, the canals' course, no lesions, and what the scan covers.
func TestBrowserWritesAWholeReport(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner+"results: {institution: Northside}\n")
	ada := s.staff("ada", account.Reporter)
	job := s.send(odalys, admin.Analysed)
	b := s.browser()
	b.signIn("ada")
	b.open("/studies/" + job.Scan + "/review")
	b.see(".review-bar", "Reason: Implant in the lower left? · referred by Haddad, Noor")
	edit := func(key, want string, fields ...string) {
		t.Helper()
		b.press(key)
		for i := 0; i < len(fields); i += 2 {
			if fields[i] == "tooth" {
				b.fill("tooth", fields[i+1])
			} else {
				b.choose(fields[i], fields[i+1])
			}
		}
		b.click("dialog[open] .primary", "")
		b.see("#report", want)
	}
	edit("t", "Teeth 36, 38 and 48 are missing", "tooth", "36", "state", "absent")
	b.see(".finding.dropped", "A crown needs a tooth or an implant")
	edit("n", "Prosthetic crown in position 36", "label", "implant", "tooth", "36")
	edit("n", "Prosthetic crowns in positions 35 and 36", "label", "crown", "tooth", "35")
	edit("n", "Tooth 35 is endodontically treated", "label", "endodontic_treatment", "tooth", "35")
	edit("d", "No evidence of osteolytic lesions.", "label", "osteolytic_lesion_present")
	edit("d", "No evidence of osteolytic lesions or osteosclerotic lesions.", "label", "osteosclerotic_lesion_present")
	edit("n", "condyles are not included", "label", "mandibular_condyles_not_included")
	edit("e", "Read by Dr Ada Okafor: the whole volume.", "region", "whole_volume")

	b.click("#open-phrases", "")
	b.fill("keep", "Both mandibular canals run a regular course.\r")
	b.see("#phrase-list li", "Both mandibular")
	b.inspect("review-phrases")
	b.press(kb.Escape + "w")
	b.until(`(e => (e.value = e.options[1].value, e.dispatchEvent(new Event("change", {bubbles: true}))))(%s)`,
		element("#note select[data-phrases]", ""))
	b.press("\rThe implant at 36 is well integrated.")
	b.choose("jaw", "mandible")
	b.inspect("review-writing")
	b.click("#save-note", "")
	b.see("#report", "Written by Dr Ada Okafor: The implant at 36 is well integrated.")

	// The tooth that is filled in gives way to what is typed, and another jaw needs a second act.
	b.click("#chart-25", "")
	b.press("m24\t34\r")
	b.see("#renumber", "move it to the patient's lower left")
	b.until(`document.querySelector("#renumber [name=tooth]").value === "24"`)
	b.inspect("review-crossing")
	b.press(kb.Escape)
	b.click(".pick", "Left canal runs lingually")
	b.press("m")
	b.until(`document.activeElement.name === "tooth"`)
	b.press(kb.Escape + "s")
	b.see("#sign", "Withdrawn: Tooth 36 is endodontically treated.")
	b.press("\r")
	b.see(".empty", "Nothing to sign")

	text := ada.get("/studies/"+job.Scan+"/files/report.txt").want(http.StatusOK,
		"(VERIFIED)\nPatient: Quillfeather, Odalys\nPatient ID: MRN77441\n",
		"Reason for the study: Implant in the lower left?",
		"Site: Northside", "Implant in position 36.", "run a regular course.", "condyles are not included").
		text
	save(t, "signed.txt", []byte(text))
	for _, contradiction := range []string{"not a complete reading", "does not assess", "Never examined", "Not assessed"} {
		if strings.Contains(text, contradiction) {
			t.Errorf("the report says %q:\n%s", contradiction, text)
		}
	}
	if page := s.staff("ben", account.Reporter).get("/studies/" + job.Scan + "/review"); strings.Contains(page.text,
		`<option value="Both mandibular`) {
		t.Error("a colleague is offered the phrase")
	}
}

func TestBrowserKeepsTypedTextBesideAColleague(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	s.staff("ada", account.Reporter)
	ben := s.staff("ben", account.Reporter)
	job := s.send(odalys, admin.Analysed)
	review := "/studies/" + job.Scan + "/review"
	benWrites := func(text string) {
		job = s.await(odalys, admin.Analysed)
		ben.post(review, "version", ben.version(job), "op", "impression", "text", text).want(http.StatusOK)
	}
	b := s.browser()
	b.signIn("ada")
	b.open(review)
	write := func(text string) {
		b.press("i")
		b.paste(text)
		b.press(kb.Escape)
	}

	for _, mine := range []string{"First thought.", "Second thought."} {
		benWrites("Ben on the " + mine)
		b.see("#colleague", "Dr Ben Lindqvist has this case open too")
		b.see("#overtaken", "Somebody has changed")
		write("\n" + mine)
		b.click("#refusal button", "")
	}
	b.see("#kept .notice", "First thought.")
	b.inspect("review-kept")
	b.click("#kept .notice:last-child button", "Use it")
	b.press(kb.Escape)
	b.see("#report", "Written by Dr Ada Okafor: Second thought.")
	b.see("#report", "Written by Dr Ben Lindqvist: Ben on the Second thought.")
	b.click("#kept button", "Dismiss")
	b.lacks("#kept", "thought")
	b.click("#undo", "Undo: write the impression")
	b.until(`document.getElementById("impression").value === "Ben on the Second thought."`)
	b.click("#redo", "Redo: write the impression")
	b.see("#report", "Written by Dr Ada Okafor: Second thought.")

	write("\n" + strings.Repeat("long ", 900))
	b.see("#impression-warning", "too long")
	b.press("s\r")
	b.see("#refusal", "too long")
	b.click("#refusal button", "")
	b.until(`(e => e.value.length > 4500 && (e.select(), true))(document.getElementById("impression"))`)

	ben.post("/studies/"+job.Scan+"/sign", "version", ben.version(job)).want(http.StatusSeeOther)
	write("Too late.")
	b.see("#kept", "Too late.")
	b.see(".pill", "Verified")
	b.inspect("study-kept")

	benWrites("Amended.")
	b.see("#amending", "Dr Ben Lindqvist has begun an amendment")
	b.open("/worklist")
	b.see("#worklist", "Amendment not signed")
	ben.post(review, "version", ben.version(job), "op", "undo").want(http.StatusOK)
	b.see(".empty", "Nothing to sign")

	b.open(review)
	b.see("#kept", "Too late.")
	b.until(`(fetch("/logout", {method: "POST"}).then(() => window.out = true), true)`)
	b.until("window.out")
	write("\nAfter the session.")
	b.fill("name", "ada", "password", password+"\r")
	b.see("#kept", "After the session.")
}

func textOfPDF(t *testing.T, pdf string) string {
	path := filepath.Join(t.TempDir(), "report.pdf")
	must.Do(os.WriteFile(path, []byte(pdf), 0o600))
	return peertest.Run(t, peertest.Tool(t, "pdftotext", "poppler-utils"), "-raw", path, "-")
}
