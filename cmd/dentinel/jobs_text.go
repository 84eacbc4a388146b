package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"dentinel/internal/node/admin"
)

// tableRow joins cells for printTable. Text from a scan can neither break the table nor drive the terminal.
func tableRow(cells ...any) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if moment, ok := cell.(time.Time); ok {
			cell = moment.Local().Format(time.DateTime)
		}
		texts[i] = strings.Map(func(r rune) rune {
			if !unicode.IsGraphic(r) {
				return ' '
			}
			return r
		}, fmt.Sprint(cell))
	}
	return strings.Join(texts, "\t")
}

func patientText(p admin.Patient) string {
	return cmp.Or(strings.TrimSpace(p.Name+when(p.ID != "", " ("+p.ID+")")), "-")
}

func withReason(text any, reason string) string {
	return fmt.Sprint(text, when(reason != "", ": "+reason))
}

// stateText adds the problems that the state does not tell of.
func stateText(job admin.Job) string {
	text := withReason(job.State, job.Reason)
	for _, problem := range job.Problems {
		text += when(string(problem) != string(job.State), " ["+strings.ReplaceAll(string(problem), "_", " ")+"]")
	}
	return text
}

func listRows(page admin.Page[admin.Job], offset int) []string {
	if len(page.Items) == 0 {
		return []string{"No scans."}
	}
	rows := []string{"ID\tTIME\tSENDER\tPATIENT\tIMAGES\tSTATE"}
	for _, job := range page.Items {
		rows = append(rows, tableRow(job.Scan, job.Created, job.Sender, patientText(job.Patient), job.Instances,
			stateText(job)))
	}
	if next := offset + len(page.Items); next < page.Total {
		rows = append(rows, fmt.Sprintf("%d more; add --offset %d", page.Total-next, next))
	}
	return rows
}

func detailRows(d admin.Detail) (rows []string) {
	var actions []string
	for _, action := range d.Actions {
		if action != admin.Sign { // only in the console
			actions = append(actions, string(action))
		}
	}
	for _, field := range [][2]string{
		{"Scan", d.Scan},
		{"Job", d.ID + when(d.Revision > 0, fmt.Sprint(", revision ", d.Revision))},
		{"State", stateText(d.Job)},
		{"Next", d.Next},
		{"Patient", patientText(d.Patient)},
		{"Study", strings.Join(strings.Fields(d.StudyDate+" "+d.Accession+" "+d.Description), " ")},
		{"Study UID", d.StudyUID},
		{"Series UID", d.SeriesUID},
		{"Sender", d.Sender + when(d.Shadow, ", in shadow mode")},
		{"Images", fmt.Sprint(d.Instances, when(d.Incomplete, ", possibly incomplete"))},
		{"Signed by", d.SignedBy},
		{"Replaced by", d.Successor},
		{"You can", strings.Join(actions, ", ")},
	} {
		if field[1] != "" {
			rows = append(rows, tableRow(field[0], field[1]))
		}
	}
	if other := d.Conflict; other != nil {
		rows = append(rows, tableRow("Conflicts with", other.ID+" of "+patientText(other.Patient)))
	}
	if o := d.Offered; o != nil {
		rows = append(rows, tableRow("A copy came as", strings.Join(strings.Fields(
			strings.Join([]string{o.Name, o.ID, o.Issuer, o.BirthDate, o.Sex, o.Accession}, " ")), " ")))
	}
	if len(d.Deliveries) > 0 {
		rows = append(rows, "", "DESTINATION\tWHAT\tOBJECTS\tSINCE\tSTATE")
	}
	for _, delivery := range d.Deliveries {
		rows = append(rows, tableRow(delivery.Destination, delivery.What, delivery.Objects, delivery.Since,
			withReason(delivery.State, delivery.Reason)))
	}
	if len(d.Copies) > 0 {
		rows = append(append(rows, "", "Copies to check by hand:"), copyRows(d.Copies)...)
	}
	rows = append(rows, "")
	for _, event := range d.Timeline {
		rows = append(rows, tableRow(event.Time, withReason(event.Text, event.Reason)))
	}
	return rows
}

func copyRows(copies []admin.Copy) []string {
	rows := []string{"DESTINATION\tKIND\tOBJECTS\tREJECTION NOTE\tSERIES UID"}
	for _, c := range copies {
		rows = append(rows, tableRow(c.Destination, c.Kind, c.Objects, c.Note, c.SeriesUID))
	}
	return rows
}
