package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func sessionsKeys() []key {
	text := func(name string, set func(s *Sessions, text string) error) key {
		return key{"sessions", name, false, func(d *decoder, value *yaml.Node) error {
			if value.Kind != yaml.ScalarNode {
				return want("text", value)
			} else if isNull(value) || strings.TrimSpace(value.Value) == "" {
				return nil
			}
			return set(&d.settings.Sessions, strings.TrimSpace(value.Value))
		}}
	}
	return []key{
		text("review", func(s *Sessions, text string) error {
			if s.Review = strings.ToLower(text); !slices.Contains([]string{ReviewOffline, ReviewEndpoint, ReviewDSH}, s.Review) {
				return fmt.Errorf("want offline, endpoint or dsh, not %.60q", text)
			}
			return nil
		}),
		text("reviewUrl", setReviewURL),
		text("reviewModel", func(s *Sessions, text string) error {
			s.ReviewModel = text
			return nil
		}),
		text("reviewKeyEnv", func(s *Sessions, text string) error {
			// What was given is not repeated, as it may be the key itself.
			if s.ReviewKeyEnv = text; strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") != "" {
				return errors.New("want the name of an environment variable, in capitals, and not the key itself")
			}
			return nil
		}),
		text("codexProgram", func(s *Sessions, text string) (err error) {
			if s.CodexProgram = text; strings.ContainsAny(text, `/\`) {
				s.CodexProgram, err = absolutePath(text)
			}
			return err
		}),
		{"sessions", "reviewSeconds", false, into(func(s *Settings) reader { return seconds(&s.Sessions.ReviewSeconds, 3600) })},
		{"sessions", "remindDays", false, into(func(s *Settings) reader { return whole(&s.Sessions.RemindDays, 0, maxKeepDays) })},
	}
}

func setReviewURL(s *Sessions, text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		return errors.New("want an address such as https://host/v1, with no user or password")
	}
	if address, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !address.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost") {
		return errors.New("want https, unless the server is on this machine: excerpts of your files are sent there")
	}
	s.ReviewURL = text
	return nil
}
