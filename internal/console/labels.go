package console

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"dentinel/conf"
	"dentinel/internal/node/admin"
)

// labels gives the field of a peer's form for each key of the settings.
var labels = map[string]string{
	"name": "“Name”", "ae_title": "“AE title”", "url": "“URL”", "send": "“What it gets”",
	"modalities.host": "“Allowed from”", "modalities.address": "“Its own address”",
	"destinations.host": "“May query from”", "destinations.address": "“Address”", "hl7": "“Address”",
	"destinations.modalities": "a destination's “Only scans from”", "release": "“When it gets results”",
	"slice_direction": "“Slice direction”", "character_set": "“Character set”",
	"tls": "“TLS”", "tls.ca": "“Its authority”", "tls.server_name": "“Name in its certificate”",
	"tls.certificate": "“Our certificate”", "tls.key": "“Our key”",
	"modalities.": "a modality", "destinations.": "the destination", "dicom.enabled": "Storage Commitment",
}

var (
	formWords = strings.NewReplacer(
		"ae_title or host", "AE title or “May query from”", "ae_title", "AE title", " url", " URL", "username", "user name",
		"its tls.ca", labels["tls.ca"], "tls.server_name", labels["tls.server_name"],
		"send: []", "nothing ticked", "add source to a destination's send", "tick “The scan itself” for a destination",
		"use dicom.tls", "set dicom.tls in the settings file",
	)
	quotedOrNot = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^"]+`)
	peerKey     = regexp.MustCompile(`^(\w+)\.\w+\.?(.*)`)
)

// inFormWords restates an error about a peer for somebody who sees its form, and not the settings' keys. What they
// typed is in quotes, and stays as it is.
func inFormWords(err error) error {
	restate := func(text string) string {
		return quotedOrNot.ReplaceAllStringFunc(text, func(part string) string {
			if strings.HasPrefix(part, `"`) {
				return part
			}
			return formWords.Replace(part)
		})
	}
	if fault, ok := errors.AsType[*conf.Fault](err); ok {
		label := cmp.Or(labels[peerKey.ReplaceAllString(fault.Key, "$1.$2")],
			labels[peerKey.ReplaceAllString(fault.Key, "$2")], fault.Key)
		return invalid("%s %s", label, restate(fault.Problem))
	}
	if errors.Is(err, admin.ErrUnreachable) {
		return admin.Fail(admin.ErrUnreachable, "%s", restate(err.Error()))
	}
	return err
}
