package metrics

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAWholeReplyCanLackTheGroup(t *testing.T) {
	const (
		opening  = `{"status": "success", "data": [`
		narrower = `{"labels": {"job": "j", "scope": "a"}, "id": 1}`
		ours     = `{"labels": {"job": "j"}, "id": 2}`
	)
	for name, c := range map[string]struct {
		reply, id string
		fails     bool
	}{
		"no groups":              {reply: opening + `]}`},
		"only a narrower group":  {reply: opening + narrower + `]}`},
		"ours after another":     {reply: opening + narrower + `,` + ours + `]}`, id: "2"},
		"cut off after a group":  {reply: opening + narrower, fails: true},
		"cut off inside a group": {reply: opening + ours[:10], fails: true},
		"an error":               {reply: `{"status": "error"}`, fails: true},
		"a web page":             {reply: `<html>`, fails: true},
	} {
		group, err := findGroup(json.NewDecoder(strings.NewReader(c.reply)), map[string]string{"job": "j"})
		assert.Equal(t, c.fails, err != nil, name)
		assert.Equal(t, c.id, string(group["id"]), name)
	}
}
