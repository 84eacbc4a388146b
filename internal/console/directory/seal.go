package directory

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
)

// Each purpose has its own key, so that what was sealed for one does not open for another.
const forAttempt, forRefresh = "attempt", "refresh token"

// aead takes its key from the client's secret, which is in neither the data folder nor a backup.
func (o OIDC) aead(purpose string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, []byte(o.Settings.ClientSecret), []byte(o.Settings.Issuer), purpose, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// seal returns a value as text that nobody without the client's secret can read or change.
func (o OIDC) seal(purpose string, value any) (string, error) {
	aead, err := o.aead(purpose)
	if err != nil {
		return "", err
	}
	plain, err := json.Marshal(value)
	return base64.RawURLEncoding.EncodeToString(aead.Seal(nil, nil, plain, nil)), err
}

func (o OIDC) open(purpose, sealed string, value any) error {
	aead, err := o.aead(purpose)
	if err != nil {
		return err
	}
	box, err := base64.RawURLEncoding.DecodeString(sealed)
	if err != nil {
		return err
	}
	plain, err := aead.Open(nil, nil, box, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, value)
}
