package index

import (
	"context"
	"encoding/json"

	"dentinel/internal/node/lifecycle"
)

// Rules returns those with which all facts were last reconciled.
func (x *Index) Rules(ctx context.Context) (rules lifecycle.Rules, err error) {
	var text []byte
	if err := x.db.GetContext(ctx, &text, `SELECT rules FROM delivery`); err != nil {
		return rules, err
	}
	return rules, json.Unmarshal(text, &rules)
}

// SaveRules records that all facts have been reconciled with some rules.
func (x *Index) SaveRules(ctx context.Context, rules lifecycle.Rules) error {
	text, err := json.Marshal(rules)
	if err != nil {
		return err
	}
	return x.exec(ctx, `UPDATE delivery SET rules = ?`, string(text))
}

// OpenStudies lists the UIDs of the studies in which other rules could change something: those with an open delivery
// or conflict, and those with a replaced revision that one of some destinations has not been told to reject.
func (x *Index) OpenStudies(ctx context.Context, rejecting []string) ([]string, error) {
	return list[string](ctx, x.db, `SELECT DISTINCT study_uid FROM series WHERE id IN (
		SELECT o.series_id`+withDelivery+owed+` UNION SELECT o.series_id`+withDelivery+waiting+`
		UNION SELECT o.series_id`+withDelivery+excluded+` UNION `+scansInConflict+`
		UNION SELECT j.series_id FROM jobs j CROSS JOIN objects o INDEXED BY objects_made ON o.job_id = j.id
			CROSS JOIN deliveries d ON d.object = o.number
			WHERE j.successor != '' AND o.kind != 'source' AND d.offered AND NOT d.rejected AND d.destination`+among+`)`,
		array(rejecting))
}
