// The bundle's browser half. It adds Settings -> Workspace Manager, which is wakebook's own page in a frame.

Reflect.get(globalThis, '__ModuleLoader__').load({
  id: 'dsh-wakebook',

  /** @param {(name: string) => any} hostModule */
  factory(hostModule) {
    const { createElement, useEffect, useState } = hostModule('react')
    const language = () => String(Reflect.get(globalThis, 'document').documentElement.lang)
    /** @type {(english: string, chinese: string) => string} */
    const say = (english, chinese) => (language().startsWith('zh') ? chinese : english)
    const title = () => say('Workspace Manager', '工作区管理')

    function WorkspaceManager() {
      const [{ url, error }, setAnswer] = useState({})
      useEffect(() => {
        fetch('/wakebook/address', { method: 'POST' }).then(response => response.json()).then(setAnswer, failure => setAnswer({ error: String(failure) }))
      }, [])
      if (error) return createElement('p', { role: 'alert' }, say('“wakebook serve” did not start: ', '“wakebook serve”未能启动：'), error)
      if (!url) return null
      return createElement('div', { style: { display: 'flex', flexDirection: 'column', gap: 8, height: '100%', minHeight: 420 } },
        createElement('iframe', {
          title: title(), src: `${url}?lang=${encodeURIComponent(language())}`,
          style: { flex: 1, width: '100%', boxSizing: 'border-box', border: '1px solid #8884', borderRadius: 12 },
        }),
        createElement('a', { href: url, target: '_blank', rel: 'noreferrer', style: { alignSelf: 'end', color: 'inherit', fontSize: 13, opacity: 0.7 } },
          say('Open in a tab of its own', '在新标签页中打开')))
    }

    return {
      inject: ['slots'],
      /** @param {any} ctx */
      apply(ctx) {
        ctx.slots.inject('settings.section', () => ctx.slots.register({ name: 'settings.section', id: 'wakebook', order: 90, label: title }, WorkspaceManager))
      },
    }
  },
})
