// Package dimse speaks DICOM over TCP: the upper layer of PS3.8 and the message exchange of PS3.7.
//
// A [Server] provides verification, storage, Study Root query and retrieval, and storage commitment.
// A [Remote] verifies a peer, stores to it, and reports a commitment to it.
// Objects pass through as UIDs and byte streams, so memory stays flat at any size.
package dimse
