const SAMPLE_EVERY_MS = 2000;

const titlesInFront = () =>
  browser.tabs.query({ active: true }).then((tabs) => tabs.map((tab) => tab.title));

async function sample() {
  const [titles, { samples }] = await Promise.all([
    titlesInFront(),
    browser.storage.local.get({ samples: {} }),
  ]);
  for (const title of titles) samples[title] = (samples[title] || 0) + 1;
  await browser.storage.local.set({ samples });
  setTimeout(sample, SAMPLE_EVERY_MS);
}

setTimeout(sample, SAMPLE_EVERY_MS);
