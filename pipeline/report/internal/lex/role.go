package lex

// A Role is the part that a phrase plays in a sentence. The parser and the guard share these, and each adds its own.
type Role int

// The shared roles. A grammar numbers its own from SharedRoles on.
const (
	UnknownWord Role = iota
	Filler
	Noun      // a finding, named: "implant"
	Adjective // a finding, said of a tooth: "impacted"
	Teeth     // numbered or named
	ToothWord // "tooth", with no number
	SideWord
	JawWord
	Structure // the maxilla, the sinuses or the condyles; its sense is the label of its exclusion
	Extent    // how much of a structure the scan holds
	Canal
	Nearness
	Course
	Quantity // the name of a measurement
	Figure   // its value
	Negation
	Affirmation // "is seen"
	Preposition
	Pronoun
	Exception
	Comma
	And
	Or
	With
	Stop // a semicolon, or a word such as "whereas"
	Colon
	Opening
	Closing
	SharedRoles
)
