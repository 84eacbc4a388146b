// Package llm talks to a local language model over the OpenAI-compatible chat API: to rewrite a
// draft, and to extract what a written report states. It trusts no reply.
package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
)

// KeyVariable is the environment variable for the API key, and also that of the setting rewriter.key.
const KeyVariable = "DENTINEL_REWRITER_KEY"

// DefaultTimeout applies where Config.Timeout is zero.
const DefaultTimeout = 60 * time.Second

const (
	maxReplyBytes  = 1 << 20
	maxReplyTokens = 4096
)

// Config says which model to ask.
type Config struct {
	// URL is the API's base, such as http://127.0.0.1:8081/v1.
	URL string `json:"url,omitempty"`
	// Model may be empty for a server that holds one model, as llama.cpp's does.
	Model string `json:"model,omitempty"`
	// APIKey is never written to a file or a message. A child process finds it in KeyVariable.
	APIKey string `json:"-"`
	// Timeout limits a whole report, or one call of Chat.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Check reports what is wrong with the settings. It sends nothing.
func (c Config) Check() error {
	_, err := c.endpoint()
	return err
}

func (c Config) endpoint() (string, error) {
	u, err := url.Parse(strings.TrimSpace(c.URL))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return "", errors.New("the language model's URL must look like http://127.0.0.1:8081/v1")
	case u.User != nil:
		return "", errors.New("the language model's URL holds a login; give an API key instead")
	case c.Timeout < 0:
		return "", errors.New("the language model's timeout is negative; give one such as 60s")
	case strings.ContainsFunc(c.APIKey, unicode.IsControl):
		return "", errors.New("the language model's API key holds a line break or another control character")
	}
	u.Path = cmp.Or(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions"), "/v1") + "/chat/completions"
	return u.String(), nil
}

// Client is safe for concurrent use.
type Client struct {
	config   Config
	endpoint string
	http     *http.Client
	manner   atomic.Int32 // the one that last gave a whole answer
}

// The manners of asking, in the order in which they are tried.
const (
	limited = iota // to so many tokens, which stops a model that repeats itself
	// A model that reasons spends the limit on that, and some servers refuse a limit that exceeds their context.
	withoutReasoning
	plain // for a server that refuses the fields that switch reasoning off
)

// New returns a client that speaks to the configured address alone: it uses no proxy and follows no redirect.
func New(config Config) (*Client, error) {
	endpoint, err := config.endpoint()
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	return &Client{config: config, endpoint: endpoint, http: &http.Client{
		Transport:     &http.Transport{Proxy: nil, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type request struct {
	Model       string    `json:"model,omitempty"`
	Messages    []message `json:"messages"`
	Temperature float64   `json:"temperature"`
	TopP        float64   `json:"top_p"`
	Seed        int       `json:"seed"`
	MaxTokens   int       `json:"max_tokens,omitempty"`
	Stream      bool      `json:"stream"`
	Format      any       `json:"response_format,omitempty"`
	// Ollama heeds the first of these, and llama.cpp and vLLM the second.
	Effort   string         `json:"reasoning_effort,omitempty"`
	Template map[string]any `json:"chat_template_kwargs,omitempty"`
}

type reply struct {
	Choices []struct {
		Message struct {
			Content string `json:"content"`
			// Servers differ in where they put a model's reasoning.
			Reasoning        string `json:"reasoning"`
			ReasoningContent string `json:"reasoning_content"`
		} `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
}

// ErrCutOff comes with the beginning of a reply that the model did not finish.
var ErrCutOff = errors.New("the reply was cut off")

var errReasoning = fmt.Errorf("%w because the model reasons at length; switch that off on its server", ErrCutOff)

// Chat asks one question, with greedy decoding. The system message may be empty.
func (c *Client) Chat(ctx context.Context, system, user string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	return c.ask(ctx, system, user, maxReplyTokens, nil)
}

// ask leaves the reply's length to the server if maxTokens is 0.
func (c *Client) ask(ctx context.Context, system, user string, maxTokens int, format any) (string, error) {
	question := request{Model: c.config.Model, TopP: 1, Format: format}
	if system != "" {
		question.Messages = []message{{"system", system}}
	}
	question.Messages = append(question.Messages, message{"user", user})
	for manner := c.manner.Load(); ; manner++ {
		asked := question
		switch manner {
		case limited:
			asked.MaxTokens = maxTokens
		case withoutReasoning:
			asked.Effort, asked.Template = "none", map[string]any{"enable_thinking": false}
		}
		text, err := c.answer(ctx, asked)
		if err == nil {
			c.manner.Store(manner)
		}
		status, _ := errors.AsType[statusError](err)
		refused := status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
		if again := refused && manner < plain || manner == limited && errors.Is(err, errReasoning); !again {
			return text, err
		}
	}
}

func (c *Client) answer(ctx context.Context, question request) (string, error) {
	body, err := c.post(ctx, question)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", fmt.Errorf("the language model did not finish within %s; allow it longer, or use a faster one",
			c.config.Timeout)
	} else if err != nil {
		return "", err
	}

	var answer reply
	if json.Unmarshal(body, &answer) != nil || len(answer.Choices) == 0 {
		return "", fmt.Errorf("%s did not answer as a chat API does; check the URL", c.endpoint)
	}
	said := answer.Choices[0].Message
	// Some servers leave a model's reasoning in its answer.
	parts := strings.SplitN(said.Content, "</think>", 2)
	text := strings.TrimSpace(parts[len(parts)-1])
	switch {
	case answer.Choices[0].FinishReason == "stop":
		return text, nil
	case strings.HasPrefix(text, "<think>"):
		return "", errReasoning
	case text == "" || len(parts) > 1 || said.Reasoning+said.ReasoningContent != "":
		return text, errReasoning
	}
	return text, ErrCutOff
}

func (c *Client) post(ctx context.Context, question request) ([]byte, error) {
	encoded, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.config.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.config.APIKey)
	}
	response, err := c.http.Do(req)
	if err != nil {
		return nil, fmt.Errorf("the language model's server cannot be reached: %w", errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.StatusCode) // The body is left unread: it may repeat the question.
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrCutOff, err)
	case len(body) > maxReplyBytes:
		return nil, errors.New("the reply is longer than 1 MiB")
	}
	return body, nil
}

type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the language model's server answered %d %s%s", int(e), http.StatusText(int(e)), advice(int(e)))
}

func advice(status int) string {
	switch {
	case status/100 == 3:
		return "; redirects are not followed, so give the final URL"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "; check the API key"
	case status == http.StatusNotFound || status == http.StatusBadRequest:
		return "; check the URL, the model's name and the server's context size"
	}
	return "; see its log"
}
