package lifecycle

import "strings"

// FetchedFrom is the sender of the scans that the node retrieves from a PACS. It is not the PACS's AE title, so such a
// scan stays in shadow mode even if the PACS is a live modality too.
func FetchedFrom(title string) string { return title + " (fetched)" }

// IsFetched reports whether FetchedFrom gave a sender.
func IsFetched(sender string) bool { return titleOf(sender) != sender }

// titleOf names the peer behind a sender.
func titleOf(sender string) string { return strings.TrimSuffix(sender, FetchedFrom("")) }
