package dicom

import (
	"crypto/sha256"
	"fmt"
	"math/big"
)

// Transfer syntaxes.
const (
	ImplicitVRLittleEndian         = "1.2.840.10008.1.2"
	ExplicitVRLittleEndian         = "1.2.840.10008.1.2.1"
	DeflatedExplicitVRLittleEndian = "1.2.840.10008.1.2.1.99"
	ExplicitVRBigEndian            = "1.2.840.10008.1.2.2"
	JPEGBaseline                   = "1.2.840.10008.1.2.4.50"
	JPEGExtended                   = "1.2.840.10008.1.2.4.51"
	JPEGLossless                   = "1.2.840.10008.1.2.4.57"
	JPEGLosslessSV1                = "1.2.840.10008.1.2.4.70"
	JPEGLSLossless                 = "1.2.840.10008.1.2.4.80"
	JPEGLSNearLossless             = "1.2.840.10008.1.2.4.81"
	JPEG2000Lossless               = "1.2.840.10008.1.2.4.90"
	JPEG2000                       = "1.2.840.10008.1.2.4.91"
	RLELossless                    = "1.2.840.10008.1.2.5"
)

// SOP classes.
const (
	Verification               = "1.2.840.10008.1.1"
	MediaStorageDirectory      = "1.2.840.10008.1.3.10"
	StorageCommitmentPushModel = "1.2.840.10008.1.20.1"
	StudyRootFind              = "1.2.840.10008.5.1.4.1.2.2.1"
	StudyRootMove              = "1.2.840.10008.5.1.4.1.2.2.2"
	StudyRootGet               = "1.2.840.10008.5.1.4.1.2.2.3"

	CTImageStorage                        = "1.2.840.10008.5.1.4.1.1.2"
	EnhancedCTImageStorage                = "1.2.840.10008.5.1.4.1.1.2.1"
	LegacyConvertedEnhancedCTImageStorage = "1.2.840.10008.5.1.4.1.1.2.2"
	XRay3DCraniofacialImageStorage        = "1.2.840.10008.5.1.4.1.1.13.1.2"
	DigitalXRayImageStorage               = "1.2.840.10008.5.1.4.1.1.1.1"
	SecondaryCaptureImageStorage          = "1.2.840.10008.5.1.4.1.1.7"
	SegmentationStorage                   = "1.2.840.10008.5.1.4.1.1.66.4"
	BasicTextSRStorage                    = "1.2.840.10008.5.1.4.1.1.88.11"
	Comprehensive3DSRStorage              = "1.2.840.10008.5.1.4.1.1.88.34"
	XRayRadiationDoseSRStorage            = "1.2.840.10008.5.1.4.1.1.88.67"
	EncapsulatedPDFStorage                = "1.2.840.10008.5.1.4.1.1.104.1"
)

// How this software names itself in files and associations.
const (
	ImplementationUID  = "2.25.98945375988011876224168122395250988415"
	ImplementationName = "DENTINEL"
)

// DeriveUID returns a UID under the root 2.25 (PS3.5 section B.2). The same parts always give the same UID.
func DeriveUID(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	uuid := hash.Sum(nil)[:16]
	uuid[6] = uuid[6]&0x0F | 0x80 // version 8 of RFC 9562
	uuid[8] = uuid[8]&0x3F | 0x80
	return "2.25." + new(big.Int).SetBytes(uuid).String()
}

// IsVolumeClass reports whether a SOP class is one of those that hold a CT volume.
func IsVolumeClass(uid string) bool {
	switch uid {
	case CTImageStorage, EnhancedCTImageStorage, LegacyConvertedEnhancedCTImageStorage, XRay3DCraniofacialImageStorage:
		return true
	}
	return false
}
