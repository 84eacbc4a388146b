package evidence

import "slices"

// Note is a finding in a reporter's own words.
type Note struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Author string `json:"author"`
	// Jaw is "maxilla", "mandible", or empty for any other place.
	Jaw string `json:"jaw,omitempty"`
	// At is the middle of the note's key image, if it has one.
	At *Point `json:"at_mm,omitempty"`
}

// Region is a part of a scan that no model examines, or the scan as a whole.
type Region string

// The regions.
const (
	Joints      Region = "joints"
	Airway      Region = "airway"
	SkullBase   Region = "skull_base"
	Spine       Region = "spine"
	WholeVolume Region = "whole_volume"
)

// Regions returns all regions, the whole volume last.
func Regions() []Region { return []Region{Joints, Airway, SkullBase, Spine, WholeVolume} }

// Name is the region in plain words.
func (r Region) Name() string {
	switch r {
	case Joints:
		return "temporomandibular joints"
	case Spine:
		return "cervical spine"
	}
	return spaced(string(r))
}

// ReadRegion is a region that a reporter has read.
type ReadRegion struct {
	Region Region `json:"region"`
	Author string `json:"author"`
	// Normal is set if the reporter also says that it shows nothing abnormal.
	Normal bool `json:"normal,omitempty"`
}

// HasRead reports whether a reporter has read a region, by itself or with the whole volume.
func (r Record) HasRead(region Region) bool {
	return slices.ContainsFunc(r.Read, func(read ReadRegion) bool {
		return read.Region == region || read.Region == WholeVolume
	})
}
