//! `serve`: its API, its limits, its gate, and its page in a real browser.

pub(crate) mod client;

use std::io::Write;
use std::process::Command;
use std::sync::mpsc;
use std::{fs, thread};

use self::client::{Answer, Portal};
use crate::support::background::wait_for;
use crate::support::{Scratch, corpus, edited, files, incognify, run};

const TOKEN: &str = "a-token-for-the-tests";

fn leaking(scratch: &Scratch) -> Vec<u8> {
    fs::read(scratch.archive("leaking.xpi", &files(&corpus("visit-log")))).unwrap()
}

fn job_folders(scratch: &Scratch) -> usize {
    fs::read_dir(scratch.path("data/jobs")).unwrap().count()
}

#[test]
fn the_api_gives_what_the_command_does() {
    let scratch = Scratch::new();
    let Portal { client, process: _process } = Portal::start(&scratch, &[]);
    let id = client.upload(&leaking(&scratch)).unwrap().id();
    let result = &client.finished(&id)["result"];
    assert_eq!([&result["verdict"], &result["repair"]["outcome"]], ["repaired", "unverified"]);
    assert!(result["browser_run"].is_null());

    let file = |name: &str| client.get(result["files"][name].as_str().unwrap());
    let (input, output) = (scratch.path("leaking.xpi"), scratch.path("fixed.xpi"));
    incognify(&[&"fix", &input, &"--no-browser", &"-o", &output]).expect(0);
    assert!(file("repaired").body == fs::read(output).unwrap());
    assert!(file("repaired").head.contains(r#"filename="package-repaired.xpi""#));
    let diff = incognify(&[&"fix", &input, &"--no-browser", &"--diff"]).stdout;
    assert_eq!(String::from_utf8(file("diff").body).unwrap(), diff);
    assert_eq!(file("json").json()["inputs"][0]["path"], "package.xpi");
    assert!(file("html").head.contains("default-src 'none'; style-src 'sha256-"));

    let bad = client.finished(&client.upload(b"no archive").unwrap().id());
    assert_eq!([&bad["result"]["verdict"], &bad["result"]["error"]["kind"]], ["error", "package"]);
    assert_eq!(client.send(&format!("DELETE /api/v1/jobs/{id}"), &[], b"").unwrap().status, 204);
    assert_eq!((file("repaired").status, job_folders(&scratch)), (404, 1));
}

#[test]
fn no_accepted_job_is_lost_to_a_kill_under_fifty_uploads() {
    let scratch = Scratch::new();
    let package = leaking(&scratch);
    let Portal { client, process } = Portal::start(&scratch, &[]);
    let length = format!("Content-Length: {}", package.len());
    let (sender, answers) = mpsc::channel();
    // All fifty are under way at once, and ten are still unfinished at the kill.
    let mut streams = Vec::from_iter((0..50).map(|_| {
        let mut stream = client.open("POST /api/v1/jobs", &[&length]).unwrap();
        stream.write_all(&package[..100]).map(|()| stream).unwrap()
    }));
    for mut stream in streams.drain(10..) {
        let (sender, rest) = (sender.clone(), package[100..].to_vec());
        thread::spawn(move || {
            sender.send(stream.write_all(&rest).and_then(|()| Answer::read(stream)))
        });
    }
    drop(sender);
    let mut accepted: Vec<_> = answers.iter().take(25).map(|it| it.unwrap().id()).collect();
    drop(process);
    accepted.extend(answers.iter().flatten().map(|answer| answer.id()));

    let Portal { client, process: _process } = Portal::start(&scratch, &[]);
    for id in &accepted {
        assert_eq!(client.finished(id)["result"]["verdict"], "repaired");
    }
    assert!((accepted.len()..=40).contains(&job_folders(&scratch)), "half an upload was kept");
}

#[test]
fn uploads_are_limited_in_size_number_and_rate_and_expire() {
    let scratch = Scratch::new();
    let flags = ["--max-size=1", "--queue=1", "--rate=1000", "--keep=1s"];
    let Portal { client, process } = Portal::start(&scratch, &flags);
    let large = vec![0; (1 << 20) + 1];
    assert_eq!(client.upload(&large).unwrap().status, 413);
    let mut chunked = client.open("POST /api/v1/jobs", &["Transfer-Encoding: chunked"]).unwrap();
    chunked.write_all(&[b"100001\r\n", &large[..], b"\r\n0\r\n\r\n"].concat()).unwrap();
    assert_eq!(Answer::read(chunked).unwrap().status, 413);
    assert_eq!((client.upload(b"").unwrap().status, job_folders(&scratch)), (400, 0));

    let mut slow = client.open("POST /api/v1/jobs", &["Content-Length: 1"]).unwrap();
    wait_for("the slow upload", || (job_folders(&scratch) == 1).then_some(()));
    let full = client.upload(b"x").unwrap();
    assert!(full.status == 503 && full.head.contains("retry-after"), "{}", full.head);
    slow.write_all(b"x").unwrap();
    let job = format!("/api/v1/jobs/{}", Answer::read(slow).unwrap().id());
    wait_for("expiry", || {
        (client.get(&job).status == 404 && job_folders(&scratch) == 0).then_some(())
    });
    drop(process);

    let Portal { client, process: _process } = Portal::start(&scratch, &["--rate=1"]);
    assert_eq!([(); 2].map(|()| client.upload(b"x").unwrap().status), [202, 429]);
}

#[test]
fn other_origins_host_names_and_tokens_are_refused() {
    let scratch = Scratch::new();
    let token = format!("--token-file={}", scratch.file("token", format!("{TOKEN}\n")).display());
    let Portal { client, process: _process } =
        Portal::start(&scratch, &[&token, "--host-name=review.test"]);
    let bearer = &*format!("Authorization: Bearer {TOKEN}");
    let status =
        |headers: &[&str]| client.send("GET /api/v1/service", headers, b"").unwrap().status;
    assert_eq!(
        [status(&[]), status(&["Authorization: Bearer wrong"]), status(&[bearer])],
        [401, 401, 200]
    );
    assert_eq!(status(&[bearer, "Host: review.test", "Origin: https://review.test"]), 200);
    for header in [
        "Host: other.test",
        "Origin: http://other.test",
        "Origin: null",
        "Sec-Fetch-Site: same-site",
    ] {
        assert_eq!(status(&[bearer, header]), 403, "{header}");
    }
    assert!(client.get("/").head.contains("content-security-policy: default-src 'none'"));
}

#[test]
fn a_client_lists_and_compares_its_own_jobs_and_the_operator_all() {
    const ANN: &str = "Incognify-Client: the-secret-of-a-client";
    const BOB: &str = "Incognify-Client: the-secret-of-another";
    let scratch = Scratch::new();
    let token = format!("--operator-token-file={}", scratch.file("token", TOKEN).display());
    let Portal { client, process: _process } = Portal::start(&scratch, &[&token]);
    let operator = &*format!("Authorization: Bearer {TOKEN}");
    let upload = |who: &str, more: &str| {
        let package = scratch.archive("a.xpi", &files(&scratch.case("pins", &[("// more", more)])));
        let id = client
            .send(
                "POST /api/v1/jobs?name=%E6%8B%A1%E5%BC%B5.xpi",
                &[who],
                &fs::read(package).unwrap(),
            )
            .unwrap()
            .id();
        client.finished(&id);
        id
    };
    let get =
        |path: &str, who: &str| client.send(&format!("GET /api/v1/{path}"), &[who], b"").unwrap();
    let first = upload(ANN, "");
    let junk = Vec::from_iter(
        (0..11).map(|_| client.send("POST /api/v1/jobs", &[ANN], b"x").unwrap().id()),
    );
    let between = upload(BOB, "");
    let last = upload(
        ANN,
        "browser.tabs.onCreated.addListener((tab) => { state.visits.push(tab.url); save(); });",
    );

    let ids = |query: &str, who: &str| {
        let jobs = get(&format!("jobs?{query}"), who).json()["jobs"].as_array().unwrap().clone();
        Vec::from_iter(jobs.iter().map(|it| it["id"].as_str().unwrap().to_owned()))
    };
    assert_eq!([ANN, BOB, operator, "Accept: */*"].map(|who| ids("", who).len()), [13, 1, 14, 0]);
    assert_eq!(ids("name=PINS", operator), [&*last, &between, &first]);
    assert_eq!(ids("trigger=in-use", operator), [&*last]);
    let next = get("jobs?limit=11", ANN).json()["next"].clone();
    assert_eq!(ids(&format!("before={next}"), ANN), [&*junk[0], &first]);
    assert_eq!(
        [get("jobs?verdict=fine", ANN).status, get("jobs", "Authorization: Bearer wrong").status],
        [400, 401]
    );

    let comparison = |who: &str| get(&format!("jobs/{last}"), who).json()["comparison"].clone();
    assert_eq!([&comparison(ANN)["job"], &comparison(operator)["job"]], [&*first, &*between]);
    assert!(comparison("Accept: */*").is_null());
    let added = &comparison(ANN)["added"];
    assert_eq!((added.as_array().unwrap().len(), &added[0]["key"]), (1, &"state.visits".into()));
    assert!(get(&format!("jobs/{last}/repaired"), ANN).head.contains("utf-8''%e6%8b%a1%e5%bc%b5"));
    let page = get("jobs/none/report.html", "Accept: text/html");
    assert!(page.status == 404 && page.head.contains("content-type: text/html"), "{}", page.head);
}

/// The steps are in `proxied.mjs`.
#[test]
fn in_firefox_behind_a_tls_proxy_jobs_are_listed_live_and_compared() {
    let scratch = Scratch::new();
    let more =
        "browser.tabs.onCreated.addListener((tab) => { state.visits.push(tab.url); save(); });";
    let [old, new] = [("Zoë 1.xpi", ""), ("Zoë 2.xpi", more)].map(|(name, more)| {
        scratch.archive(name, &files(&scratch.case("pins", &[("// more", more)])))
    });
    let keys = rcgen::generate_simple_self_signed(["review.test".to_owned()]).unwrap();
    let pem = scratch.file("proxy.pem", keys.cert.pem() + &keys.signing_key.serialize_pem());
    let token = format!("--operator-token-file={}", scratch.file("token", TOKEN).display());
    let portal = Portal::start(&scratch, &[&token, "--host-name=review.test"]);

    let mut visit = Command::new("node");
    visit.arg("tests/incognify/portal/proxied.mjs").arg(which::which("firefox-esr").unwrap());
    run(visit.args([&portal.client.address, TOKEN]).args([pem, old, new])).expect(0);
}

#[test]
fn a_database_from_a_later_release_is_left_alone() {
    let scratch = Scratch::new();
    let database = rusqlite::Connection::open(scratch.file("data/jobs.sqlite", "")).unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();
    let serve = incognify(&[&"serve", &"--listen=127.0.0.1:0", &"--data", &scratch.path("data")]);
    assert!(serve.expect(2).stderr.contains("has version 99"));
}

/// The steps are in `visit.mjs`. `SCREENSHOTS=FOLDER` has it save pictures.
#[test]
fn in_chromium_a_package_of_markup_is_repaired_verified_and_shown_as_text() {
    const MARKUP: &str = "</code></title><img src=x onerror=alert(1)><script>alert(2)</script>";
    let scratch = Scratch::new();
    let push = "visits.push(tab.url);";
    let mut package = edited("visit-log", "background.js", push, &format!("{push} // {MARKUP}"));
    let manifest = String::from_utf8(package["manifest.json"].clone()).unwrap();
    package.insert("manifest.json".into(), manifest.replace("Visit Log", MARKUP).into());
    let package = scratch.archive("<img src=x onerror=alert(3)>.xpi", &package);
    let token = format!("--token-file={}", scratch.file("token", TOKEN).display());
    let portal = Portal::start(&scratch, &[&token, "--run-in-browser"]);

    let mut visit = Command::new("node");
    visit.arg("tests/incognify/portal/visit.mjs").arg(which::which("chromium").unwrap());
    visit.args([&portal.client.address, TOKEN, MARKUP]).args([package, scratch.path("downloads")]);
    run(&mut visit).expect(0);
    let download = scratch.path("downloads/img-src-x-onerror-alert-3---repaired.xpi");
    incognify(&[&"check", &download]).expect(0);
}
