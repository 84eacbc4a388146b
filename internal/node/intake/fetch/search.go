package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
)

// maxStudies is the most that one fetch takes.
const maxStudies = 5000

// Search chooses CT studies. Each key that is given must match.
type Search struct {
	From        string `json:"from,omitempty"` // a study's date, as YYYY-MM-DD
	To          string `json:"to,omitempty"`
	Accession   string `json:"accession,omitempty"`
	PatientID   string `json:"patient_id,omitempty"`
	Description string `json:"description,omitempty"` // a part of the study's, whatever its case and accents
}

// Invalid says what is wrong with a request.
type Invalid string

func (i Invalid) Error() string { return string(i) }

// checked returns the search with its dates as DICOM has them.
func (s Search) checked() (Search, error) {
	for _, text := range []*string{&s.From, &s.To, &s.Accession, &s.PatientID, &s.Description} {
		*text = strings.TrimSpace(*text)
	}
	for _, date := range []*string{&s.From, &s.To} {
		typed := *date
		*date = strings.ReplaceAll(typed, "-", "")
		if _, err := time.Parse("20060102", *date); typed != "" && err != nil {
			return s, Invalid(fmt.Sprintf("%.20q is no date; write it as 2026-12-24", typed))
		}
	}
	// A query has no way to escape these, and each would find other patients' studies.
	special := func(r rune) bool { return strings.ContainsRune(`*?\`, r) || unicode.IsControl(r) }
	switch {
	case s.From+s.To+s.Accession+s.PatientID+identity.Fold(s.Description) == "":
		return s, Invalid("give a date, an accession number, a patient ID or a description to search by")
	case s.To != "" && s.From > s.To:
		return s, Invalid("the first date is after the last")
	case strings.ContainsFunc(s.Accession+s.PatientID, special),
		max(utf8.RuneCountInString(s.Accession), utf8.RuneCountInString(s.PatientID)) > 64:
		return s, Invalid(`an accession number or a patient ID must be whole, with up to 64 characters and no *, ? or \`)
	}
	return s, nil
}

// matches checks an answer again, since a PACS ignores a key that it does not support. The description is matched only
// here, since most compare its case.
func (s Search) matches(answer *dicom.Dataset) bool {
	date, modalities := answer.String(dicom.StudyDate), answer.Strings(dicom.ModalitiesInStudy)
	return answer.String(dicom.StudyInstanceUID) != "" && (modalities == nil || slices.Contains(modalities, "CT")) &&
		date >= s.From && (s.To == "" || date != "" && date <= s.To) &&
		(s.Accession == "" || s.Accession == answer.String(dicom.AccessionNumber)) &&
		(s.PatientID == "" || s.PatientID == answer.String(dicom.PatientID)) &&
		strings.Contains(identity.Fold(answer.String(dicom.StudyDescription)), identity.Fold(s.Description))
}

// Study is one that a search has found.
type Study struct {
	UID         string `json:"study_uid"`
	Date        string `json:"study_date,omitempty"` // YYYYMMDD
	PatientName string `json:"patient_name"`
	PatientID   string `json:"patient_id"`
	Accession   string `json:"accession,omitempty"`
	Description string `json:"description,omitempty"`
	OnNode      bool   `json:"on_node"` // the node has all its CT series
}

// findStudies lists those that match, the oldest first.
func findStudies(ctx context.Context, pacs dimse.Remote, s Search) (studies []Study, err error) {
	keys := dicom.New().Set(dicom.QueryRetrieveLevel, "STUDY").Set(dicom.StudyInstanceUID).Set(dicom.StudyDate).
		Set(dicom.ModalitiesInStudy, "CT").Set(dicom.AccessionNumber, s.Accession).Set(dicom.PatientID, s.PatientID).
		Set(dicom.PatientName).Set(dicom.StudyDescription)
	if s.From+s.To != "" {
		keys.Set(dicom.StudyDate, s.From+"-"+s.To)
	}
	seen := map[string]bool{}
	err = find(ctx, pacs, keys, func(answer *dicom.Dataset) error {
		text := answer.String
		if uid := text(dicom.StudyInstanceUID); s.matches(answer) && !seen[uid] {
			seen[uid] = true
			studies = append(studies, Study{
				UID: uid, Date: text(dicom.StudyDate), PatientName: text(dicom.PatientName), PatientID: text(dicom.PatientID),
				Accession: text(dicom.AccessionNumber), Description: text(dicom.StudyDescription),
			})
		}
		if len(studies) > maxStudies {
			return Invalid(fmt.Sprintf("more than %d studies match; narrow the dates", maxStudies))
		}
		return nil
	})
	slices.SortFunc(studies, func(a, b Study) int {
		return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.UID, b.UID))
	})
	return studies, err
}

type series struct {
	study, uid string
	instances  int // 0 if the PACS does not say
}

// findSeries lists a study's CT series. The largest comes first, since it is likely to be the best reconstruction.
func findSeries(ctx context.Context, pacs dimse.Remote, study string) (all []series, err error) {
	keys := dicom.New().Set(dicom.QueryRetrieveLevel, "SERIES").Set(dicom.StudyInstanceUID, study).
		Set(dicom.SeriesInstanceUID).Set(dicom.Modality, "CT").Set(dicom.NumberOfSeriesRelatedInstances)
	err = find(ctx, pacs, keys, func(answer *dicom.Dataset) error {
		count, _ := answer.Int(dicom.NumberOfSeriesRelatedInstances)
		if uid := answer.String(dicom.SeriesInstanceUID); uid != "" && answer.String(dicom.Modality) == "CT" {
			all = append(all, series{study, uid, count})
		}
		return nil
	})
	slices.SortStableFunc(all, func(a, b series) int { return cmp.Compare(b.instances, a.instances) })
	return all, err
}

func find(ctx context.Context, pacs dimse.Remote, keys *dicom.Dataset, found func(*dicom.Dataset) error) error {
	return withoutComment(pacs.Find(ctx, encode(keys), func(identifier []byte) error {
		answer, err := dicom.Decode(bytes.NewReader(identifier), dicom.ImplicitVRLittleEndian)
		if err != nil {
			return fmt.Errorf("an answer cannot be read: %w", err)
		}
		return found(answer)
	}))
}

func encode(keys *dicom.Dataset) []byte {
	var identifier bytes.Buffer
	_ = dicom.Encode(&identifier, keys, dicom.ImplicitVRLittleEndian) // Only pixel data or the writer can fail it.
	return identifier.Bytes()
}

// withoutComment leaves out a PACS's own words, which may name a patient.
func withoutComment(err error) error {
	if answer, ok := errors.AsType[*dimse.StatusError](err); ok {
		return &dimse.StatusError{Status: answer.Status}
	}
	return err
}
