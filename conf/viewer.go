package conf

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Viewer is the site's own image viewer, to which a study's page links. Without a URL there is no link.
type Viewer struct {
	URL  string `key:"url"` // with placeholders such as {study_uid}
	Name string `key:"name" default:"the viewer"`
}

var (
	placeholder  = regexp.MustCompile(`\{[^{}]*\}`)
	placeholders = []string{"{study_uid}", "{series_uid}", "{accession}", "{patient_id}", "{issuer}"}
)

// Link returns the URL for a scan. It is empty if the scan lacks a value that the URL needs, since a viewer might then
// show every patient, or another one.
func (v Viewer) Link(studyUID, seriesUID, accession, patientID, issuer string) string {
	values, complete := []string{studyUID, seriesUID, accession, patientID, issuer}, true
	link := placeholder.ReplaceAllStringFunc(v.URL, func(name string) string {
		i := slices.Index(placeholders, name)
		// Even when escaped, dots alone would climb a path, and these two are wildcards to a DICOM query.
		if i < 0 || strings.Trim(values[i], ".") == "" || strings.ContainsAny(values[i], "*?") {
			complete = false
			return ""
		}
		return strings.ReplaceAll(url.QueryEscape(values[i]), "+", "%20")
	})
	if !complete {
		return ""
	}
	return link
}

func (l *loader) checkViewer(v Viewer) error {
	if v.URL == "" {
		return nil
	}
	one, notURL := url.Parse(v.Link("a", "a", "a", "a", "a"))
	other, _ := url.Parse(v.Link("b", "b", "b", "b", "b")) // It parses if the first does.
	switch {
	case !placeholder.MatchString(v.URL) || notURL == nil && one.String() == "":
		return l.fault(
			"viewer.url",
			"has no placeholder, or an unknown one; use some of %s",
			strings.Join(placeholders, ", "),
		)
	case notURL != nil || slices.Contains([]string{"", "javascript", "vbscript", "data", "blob", "file"}, one.Scheme) ||
		strings.HasPrefix(one.Scheme, "http") && one.Host == "":
		return l.fault("viewer.url", "is not a viewer's address; write it in quotes, such as "+
			`"https://pacs.example.org/viewer?StudyInstanceUIDs={study_uid}"`)
	case one.Scheme != other.Scheme || one.Host != other.Host:
		return l.fault("viewer.url", "lets a scan choose the server; put the placeholders after the host")
	case one.User != nil:
		return l.fault("viewer.url", "holds a login, which every user would see; remove it")
	}
	return nil
}
