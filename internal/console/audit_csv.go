package console

import (
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"time"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/audit"
)

func (c *console) exportAudit(r *request) error {
	filter, err := r.auditFilter()
	if err != nil {
		return err
	}
	if err := c.auditAccess(r, audit.Export, admin.Job{}, ""); err != nil {
		return err
	}
	zone, withScan := r.zone(), c.withScans(r.Context())
	return stream("audit.csv", "text/csv; charset=utf-8", func(ctx context.Context, _ admin.Actor, w io.Writer) error {
		rows := csv.NewWriter(w)
		rows.UseCRLF = true
		// Without the byte order mark, Excel does not read UTF-8. Errors stay in the writer.
		_ = rows.Write([]string{
			"\uFEFFtime", "actor", "address", "action", "scan", "job", "patient_name", "patient_id", "accession", "detail",
		})
		err := c.Audit.Each(ctx, filter, func(e admin.Entry) error {
			line, err := withScan(e)
			if err != nil {
				return err
			}
			row := []string{e.Time.In(zone).Format(time.RFC3339)}
			for _, text := range []string{
				e.Actor, e.Address, e.Action, e.Scan, e.Job, line.Now.Patient.Name, line.Now.Patient.ID, line.Now.Accession,
				e.Detail,
			} {
				row = append(row, textCell(text))
			}
			return rows.Write(row)
		})
		if err != nil {
			return err
		}
		rows.Flush()
		return rows.Error()
	})(r)
}

var (
	// A spreadsheet in a country with decimal commas also starts a cell after a semicolon.
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([ "]*[=+\-@＝＋－＠])`)
	// These would lose digits as numbers, or become dates or times.
	alteredNumber = regexp.MustCompile(`^(0\d+|\d{12,}|\d+[eE]\d+|\d+([-/.:,]\d+){1,2})$`)
)

// textCell puts an apostrophe where a spreadsheet would take a text for a formula, or change it.
func textCell(text string) string {
	return alteredNumber.ReplaceAllString(formulaStart.ReplaceAllString(text, "$1'$2"), "'$0")
}
