package review

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"wakebook/events"
)

// Endpoint is a server that speaks OpenAI's chat completions.
type Endpoint struct {
	URL        *url.URL // its base, or the whole address
	Model, Key string
}

func (e Endpoint) address() *url.URL {
	if strings.HasSuffix(strings.TrimRight(e.URL.Path, "/"), "/chat/completions") {
		return e.URL
	}
	return e.URL.JoinPath("chat", "completions")
}

// String names the model and its address, without any part that may be secret.
func (e Endpoint) String() string {
	return e.Model + " at " + e.URL.Scheme + "://" + e.URL.Host + "/" + strings.TrimPrefix(e.address().Path, "/")
}

// Ask is a Model.
func (e Endpoint) Ask(ctx context.Context, system, question string) (string, error) {
	const maxAnswer = 4 << 20
	body, _ := json.Marshal(map[string]any{ // strings always encode
		"model": e.Model, "stream": false,
		"messages": []map[string]string{{"role": "system", "content": system}, {"role": "user", "content": question}},
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.address().String(), bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	if request.Header.Set("Content-Type", "application/json"); e.Key != "" {
		request.Header.Set("Authorization", "Bearer "+e.Key)
	}
	// The excerpts go where the person was told, and nowhere else.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return "", fmt.Errorf("reach %s: %w", e, errors.Unwrap(err))
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return "", fmt.Errorf("read the answer of %s: %w", e, err)
	}
	if response.StatusCode != http.StatusOK {
		said := events.RedactValues(gjson.GetBytes(text, "error.message").String(), []string{"API_KEY=" + e.Key})
		return "", errors.New(strings.TrimSuffix(fmt.Sprintf("%s answered %d %s: %.200s", e, response.StatusCode, http.StatusText(response.StatusCode), said), ": "))
	}
	var answer struct {
		Choices []struct {
			Message struct{ Content string }
			Finish  string `json:"finish_reason"`
		}
	}
	if json.Unmarshal(text, &answer) != nil || len(answer.Choices) == 0 {
		return "", fmt.Errorf("%w: it is not a chat completion", ErrAnswer)
	}
	if why := answer.Choices[0].Finish; why != "" && why != "stop" {
		return "", fmt.Errorf("%w: it was cut short (%.40q)", ErrAnswer, why)
	}
	return answer.Choices[0].Message.Content, nil
}
