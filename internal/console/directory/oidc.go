package directory

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"dentinel/conf"
	"dentinel/internal/console/account"
)

// OIDC is an OpenID Connect provider, used by the authorization code flow with PKCE. It reads the provider's
// description for each question, so the node starts without it and follows its changes.
type OIDC struct{ Settings conf.OIDC }

// AttemptLasts is how long somebody may take at the provider.
const AttemptLasts = 10 * time.Minute

// An attempt is a sign-in that has begun. The browser keeps it, sealed, so that only that browser can finish it.
type attempt struct {
	State, Nonce, Verifier, Next string
	Expires                      time.Time
}

// ErrAttempt means that an answer belongs to no sign-in that this browser has just begun.
var ErrAttempt = errors.New("this sign-in has expired, or was begun in another browser or tab; try again")

// client is the node as the provider knows it.
type client struct {
	oauth2.Config
	provider *oidc.Provider
}

// session calls ask with a context that carries the HTTP client.
func (o OIDC) session(ctx context.Context, ask func(context.Context, client) error) error {
	config, err := tlsConfig(o.Settings.TLS)
	if err != nil {
		return err
	}
	transport := &http.Transport{TLSClientConfig: config}
	defer transport.CloseIdleConnections()
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: transport, CheckRedirect: noRedirect, Timeout: timeout})
	c, err := o.discover(ctx)
	if err != nil {
		err = fmt.Errorf("%.300w; check issuer, and that tls.ca has signed the provider's certificate", err)
	} else {
		err = ask(ctx, c)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("the provider did not answer in time; check issuer, and any firewall on the way")
	}
	return err
}

func (o OIDC) discover(ctx context.Context) (client, error) {
	s := o.Settings
	provider, err := oidc.NewProvider(ctx, s.Issuer)
	if err != nil {
		return client{}, err
	}
	var described struct {
		Keys    string   `json:"jwks_uri"`
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := provider.Claims(&described); err != nil {
		return client{}, err
	}
	endpoint := provider.Endpoint()
	for _, address := range []string{endpoint.AuthURL, endpoint.TokenURL, provider.UserInfoEndpoint(), described.Keys} {
		if strings.HasPrefix(s.Issuer, "https:") && strings.HasPrefix(address, "http:") {
			return client{}, fmt.Errorf("its endpoint %s has no TLS", address)
		}
	}
	// Left to guess, the library would send each code or refresh token twice.
	endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if len(described.Methods) > 0 && !slices.Contains(described.Methods, "client_secret_basic") {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return client{oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, Endpoint: endpoint, RedirectURL: s.RedirectURL,
		Scopes: append([]string{oidc.ScopeOpenID}, s.Scopes...),
	}, provider}, nil
}

// Begin returns where to send a browser, and what that must bring to Finish, which gives next back.
func (o OIDC) Begin(ctx context.Context, next string) (location, sealed string, err error) {
	a := attempt{rand.Text(), rand.Text(), oauth2.GenerateVerifier(), next, time.Now().Add(AttemptLasts)}
	options := []oauth2.AuthCodeOption{oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)}
	if len(o.Settings.Prompt) > 0 {
		options = append(options, oauth2.SetAuthURLParam("prompt", strings.Join(o.Settings.Prompt, " ")))
	}
	err = o.session(ctx, func(_ context.Context, c client) (err error) {
		location = c.AuthCodeURL(a.State, options...)
		sealed, err = o.seal(forAttempt, a)
		return err
	})
	return location, sealed, err
}

// Finish takes the query with which the provider has sent a browser back. It fails with account.ErrDenied if the
// provider says no. The person has no Reference if the provider gave no refresh token.
func (o OIDC) Finish(ctx context.Context, sealed string, answer url.Values) (p account.Person, next string, err error) {
	var a attempt
	if o.open(forAttempt, sealed, &a) != nil || answer.Get("state") != a.State || time.Now().After(a.Expires) {
		return p, "", ErrAttempt
	}
	switch refusal := answer.Get("error"); refusal {
	case "":
	case "access_denied":
		return p, a.Next, account.ErrDenied
	default:
		return p, a.Next, fmt.Errorf("the provider answered %.64q: %.200q", refusal, answer.Get("error_description"))
	}
	err = o.session(ctx, func(ctx context.Context, c client) error {
		token, err := c.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(a.Verifier))
		if err != nil {
			return refused(err, ErrAttempt)
		}
		id, err := c.verify(ctx, token)
		if err != nil {
			return err
		} else if id == nil || id.Nonce != a.Nonce {
			return errors.New("the provider gave no ID token with this sign-in's nonce")
		}
		if p, err = o.person(ctx, c, token, id); err == nil && token.RefreshToken != "" {
			p.Reference, err = o.seal(forRefresh, token.RefreshToken)
		}
		return err
	})
	return p, a.Next, err
}

// Recheck implements account.Directory, by the refresh token.
func (o OIDC) Recheck(ctx context.Context, was account.Person) (p account.Person, err error) {
	var refresh, reference string
	if o.open(forRefresh, was.Reference, &refresh) != nil {
		return p, errors.New("there is no refresh token for this client; see that the provider gives one, and sign in again")
	}
	// The provider may replace the token, so the answer is awaited even if the node is stopping.
	err = o.session(context.WithoutCancel(ctx), func(ctx context.Context, c client) error {
		token, err := c.TokenSource(ctx, &oauth2.Token{RefreshToken: refresh}).Token()
		if err != nil {
			return refused(err, account.ErrDenied)
		}
		if reference, err = o.seal(forRefresh, cmp.Or(token.RefreshToken, refresh)); err != nil {
			return err
		}
		id, err := c.verify(ctx, token)
		if err == nil {
			p, err = o.person(ctx, c, token, id)
		}
		return err
	})
	p.Reference = reference
	return p, err
}

// Check returns an error unless the provider answers, and knows the node. The error ends with what to do.
func (o OIDC) Check(ctx context.Context) error {
	return o.session(ctx, func(ctx context.Context, c client) error {
		// A provider looks at the client before the code, so only a client that it knows hears that the code is wrong.
		_, err := c.Exchange(ctx, "dentinel-doctor", oauth2.VerifierOption(oauth2.GenerateVerifier()))
		if err = refused(err, nil); err != nil {
			return fmt.Errorf("%w; check client_id and client_secret", err)
		}
		return nil
	})
}

// refused returns invalidGrant if the provider does not take a code or a refresh token. It leaves the provider's own
// words out of other errors, since they may repeat one.
func refused(err, invalidGrant error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return err
	case answer.ErrorCode == "invalid_grant":
		return invalidGrant
	}
	return fmt.Errorf("the provider answered %s %.64q", answer.Response.Status, answer.ErrorCode)
}

// verify returns nil if there is no ID token, which the answer to a refresh may leave out.
func (c client) verify(ctx context.Context, token *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := token.Extra("id_token").(string)
	if raw == "" {
		return nil, nil
	}
	return c.provider.VerifierContext(ctx, &oidc.Config{ClientID: c.ClientID}).Verify(ctx, raw)
}

// person reads the claims of the ID token, and asks the UserInfo endpoint for any that it lacks.
func (o OIDC) person(ctx context.Context, c client, token *oauth2.Token, id *oidc.IDToken) (account.Person, error) {
	s, claims, subject := o.Settings, map[string]any{}, ""
	if id != nil {
		if subject = id.Subject; id.Claims(&claims) != nil {
			return account.Person{}, errors.New("the ID token's claims cannot be read")
		}
	}
	if (claims[s.GroupsClaim] == nil || claims[s.NameClaim] == nil || claims["name"] == nil) &&
		c.provider.UserInfoEndpoint() != "" {
		info, err := c.provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil || info.Claims(&claims) != nil || subject != "" && info.Subject != subject {
			return account.Person{}, errors.New("the UserInfo endpoint does not describe this person")
		}
		subject = info.Subject
	}
	name, _ := claims[s.NameClaim].(string)
	if subject == "" || name == "" {
		return account.Person{}, fmt.Errorf("the provider gave no claim sub or %s; correct scopes or name_claim", s.NameClaim)
	}
	fullName, _ := claims["name"].(string)
	groups, isList := claims[s.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[s.GroupsClaim]}
	}
	role, err := roleOf(s.Groups, func(group string) (bool, error) { return slices.Contains(groups, any(group)), nil })
	return account.Person{
		Source: SourceOIDC, Subject: s.Issuer + " " + subject, Name: name, FullName: fullName, Role: role,
	}, err
}
