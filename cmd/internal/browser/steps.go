package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Open goes to an address, in the top frame.
func (p *Page) Open(address string) {
	p.t.Helper()
	p.frame = ""
	p.call("Page.navigate", object{"url": address})
}

// Reload returns once the old document has gone.
func (p *Page) Reload() {
	p.t.Helper()
	p.Eval("document.documentElement.dataset.old = 'yes'")
	p.call("Page.reload", nil)
	p.await("a new document", "!document.documentElement.dataset.old")
}

// InFrame makes later steps act in the frame whose address begins so.
func (p *Page) InFrame(address string) { p.frame = address }

// Eval returns the value of an expression. It sees the document, and none of the page's own variables.
func (p *Page) Eval(expression string) gjson.Result {
	p.t.Helper()
	value, err := p.eval(expression, p.frame)
	p.must(err)
	return value
}

func (p *Page) eval(expression, frame string) (gjson.Result, error) {
	p.t.Helper()
	tree, err := p.try("Page.getFrameTree", nil)
	if err != nil {
		return tree, err
	}
	id := tree.Get("frameTree.frame.id")
	if frame != "" {
		id = tree.Get(fmt.Sprintf("frameTree.childFrames.#(frame.url%%%q).frame.id", frame+"*"))
	}
	world, err := p.try("Page.createIsolatedWorld", object{"frameId": id.Str, "worldName": "test"})
	if err != nil {
		return world, err
	}
	result, err := p.try("Runtime.evaluate", object{"expression": expression, "contextId": world.Get("executionContextId").Int(), "returnByValue": true, "awaitPromise": true})
	if thrown := result.Get("exceptionDetails"); thrown.Exists() {
		err = errors.New(thrown.Get("exception.description").Str)
	}
	return result.Get("result.value"), err
}

// await returns an expression's value once it is neither false nor missing.
func (p *Page) await(what, expression string) gjson.Result {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(40 * time.Millisecond) {
		value, err := p.eval(expression, p.frame) // which fails between documents
		if err == nil && (value.Type == gjson.True || value.IsObject()) {
			return value
		}
		if time.Now().After(deadline) {
			text, _ := p.eval("document.body.innerText", p.frame)
			p.t.Fatalf("waited in vain for %s (%v; %q). The page says:\n%s", what, err, p.Faults, text.Str)
		}
	}
}

// matching returns an expression for the shown elements that a selector finds and that have some texts, in their content or their label.
func matching(selector string, texts ...string) string {
	quoted, _ := json.Marshal(append([]string{selector}, texts...)) // strings always encode
	return `(([selector, ...texts]) => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility() &&
		texts.every(text => (e.textContent + '\n' + e.ariaLabel).includes(text))))(` + string(quoted) + `)`
}

// See waits for an element that has all of some texts.
func (p *Page) See(selector string, texts ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s with %q", selector, texts), matching(selector, texts...)+".length > 0")
}

// SeeNo waits until there is no such element.
func (p *Page) SeeNo(selector string, texts ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf("no %s with %q", selector, texts), matching(selector, texts...)+".length === 0")
}

// Click clicks the first such element, once it is enabled, uncovered and still.
// If the page moves or replaces it meanwhile, that click is stopped and another is made.
func (p *Page) Click(selector string, texts ...string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; {
		p.aimAndClick(selector, texts...)
		if missed, _ := p.eval("'aiming' in document.documentElement.dataset", p.frame); !missed.Bool() { // a click may end the document
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("every click on %s with %q missed", selector, texts)
		}
	}
}

func (p *Page) aimAndClick(selector string, texts ...string) {
	p.t.Helper()
	at := p.await(fmt.Sprintf("a chance to click %s with %q", selector, texts), `(async () => {
		const [e] = `+matching(selector, texts...)+`
		if (!e || e.disabled || document.querySelector('.region[aria-busy]')) return
		e.scrollIntoView({block: 'center'})
		const centre = () => { const box = e.getClientRects()[0]; return {x: box.x + box.width / 2, y: box.y + box.height / 2} }
		const at = centre()
		for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame)
		if (at.x !== centre().x || at.y !== centre().y || !e.contains(document.elementFromPoint(at.x, at.y))) return
		const marks = document.documentElement.dataset, mine = marks.aiming = String(Math.random())
		addEventListener('click', event => {
			if (marks.aiming !== mine) return
			if (e.contains(event.target)) return void delete marks.aiming
			event.preventDefault()
			event.stopImmediatePropagation()
		}, {capture: true, once: true})
		return at
	})()`)
	x, y := at.Get("x").Num, at.Get("y").Num
	if p.frame != "" {
		corner, err := p.eval(fmt.Sprintf("document.querySelector('iframe[src^=%q]').getBoundingClientRect().toJSON()", p.frame), "")
		p.must(err)
		x, y = x+corner.Get("x").Num, y+corner.Get("y").Num
	}
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		p.call("Input.dispatchMouseEvent", object{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

// Type replaces the text of a field, and presses Enter.
func (p *Page) Type(selector, text string) {
	p.t.Helper()
	p.Click(selector)
	p.Eval("document.activeElement.select()")
	p.call("Input.insertText", object{"text": text})
	p.Press("Enter")
}

// Press presses keys in turn. Each is a character, Enter, Tab or Escape.
func (p *Page) Press(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		code, text := map[string]int{"Enter": 13, "Tab": 9, "Escape": 27}[key], strings.NewReplacer("Enter", "\r", "Tab", "", "Escape", "").Replace(key)
		p.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code})
		p.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
	}
}
