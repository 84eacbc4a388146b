package bank

import "strings"

// Field is one of the seven parts of a dental record, under MMDental's name for it.
type Field string

// The fields.
const (
	Complaint Field = "Main appeal"
	History   Field = "Present medical history"
	OralCheck Field = "Oral Check"
	Diagnosis Field = "Diagnosis"
	Plan      Field = "Treatment plan"
	Treatment Field = "Handle" // the treatment given
	Advice    Field = "Doctor advices"
)

// Fields returns the seven fields in their order.
func Fields() []Field {
	return []Field{Complaint, History, OralCheck, Diagnosis, Plan, Treatment, Advice}
}

// Record is what a dentist wrote of one case.
type Record map[Field]string

// joined returns the fields' texts without their names.
func (r Record) joined() string {
	var texts []string
	for _, field := range Fields() {
		texts = append(texts, r[field])
	}
	return strings.Join(texts, "\n")
}
