<?xml version="1.0"?>
<rss version="2.0"><channel>
  <title>{title}</title><link>https://www.{host}.example/{path}</link><description>{text}</description>
  <item><title>{text}</title><link>https://www.{host}.example/{path}/more</link></item>
</channel></rss>
