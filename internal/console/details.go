package console

import "dentinel/pipeline/evidence"

// DetailChoices returns the values of each detail, for the dialog that adds a finding.
func (reviewView) DetailChoices() (choices [][]evidence.DetailInfo) {
	for _, d := range evidence.Details() {
		if len(choices) == 0 || choices[len(choices)-1][0].Name != d.Name {
			choices = append(choices, nil)
		}
		choices[len(choices)-1] = append(choices[len(choices)-1], d)
	}
	return choices
}

// details returns the details that were chosen in that dialog.
func (r *request) details() map[string]string {
	chosen := map[string]string{}
	for _, d := range evidence.Details() {
		if value := r.field(d.Name); value != "" {
			chosen[d.Name] = value
		}
	}
	return chosen
}
