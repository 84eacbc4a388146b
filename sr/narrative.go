package sr

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/report"
)

// narrative is the report as a Basic Diagnostic Imaging Report (TID 2000).
func (s *resultSet) narrative(of series, in Input) (result, error) {
	var sections []item
	var findings item
	for _, section := range in.Report.Sections {
		lines := linesOf(section)
		switch section.Title {
		case report.Amendment:
			sections = append(sections, container(codeAmendment, textItem(contains, codeComment, lines...)))
		case report.Scan:
			sections = append(sections,
				container(loinc("55111-9", "Current Procedure Descriptions"), textItem(contains, codeFinding, lines...)))
		case report.Impression:
			sections = append(sections, container(loinc("19005-8", "Impressions"), textItem(contains, codeImpression, lines...)))
		case report.Limitations:
			sections = append(sections, container(codeLimitations, textItem(contains, codeComment, lines...)))
		case report.Notice:
			sections = append(sections, container(codeNotice, textItem(contains, codeComment, lines...)))
		default:
			// One Findings section holds them all, since that is what other systems extract.
			if findings.Dataset == nil {
				findings = container(loinc("59776-5", "Findings"))
				sections = append(sections, findings)
			}
			findings.with(textItem(contains, codeFinding, append([]string{section.Title + ":"}, lines...)...))
		}
	}
	if reason := HeadingOf(s.header).Reason; reason != "" {
		at := 0
		if in.Report.Amended {
			at = 1
		}
		sections = slices.Insert(sections, at,
			container(loinc("18785-6", "Indications for Procedure"), textItem(contains, codeComment, reason)))
	}
	r := s.document(of, codeCTReport, "2000", sections...)
	s.replaces(r, Narrative)
	return r, nil
}

// refusal says that a scan was not analysed. It replaces every earlier report of that scan.
func (s *resultSet) refusal(reason string) result {
	reason = cmp.Or(strings.TrimRight(strings.TrimSpace(reason), "."), "not recorded")
	r := s.document(refusalSeries, codeCTReport, "2000",
		container(loinc("55110-1", "Conclusions"), textItem(contains, dcm("121077", "Conclusion"),
			"Not analysed. Reason: "+reason+".",
			"This is not a normal result: nothing in the scan was assessed, and a clinician must read it.")),
		container(codeNotice, textItem(contains, codeComment,
			"PRELIMINARY, UNVERIFIED: this is an automatic message.", product+" is not a certified medical device.")))
	s.replaces(r, Narrative, Evidence, PDF)
	return r
}

func linesOf(section report.Section) []string {
	lines := make([]string, len(section.Sentences))
	for i, sentence := range section.Sentences {
		lines[i] = sentence.Text
	}
	return lines
}
