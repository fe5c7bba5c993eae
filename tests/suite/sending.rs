//! `send` and `compare`, against servers that the tests start on loopback. Every command here is given one's address.

use std::io::Read;

use serde_json::{Value, json};

use super::fixtures::entries;
use super::sandbox::{CommandOutput, Sandbox};
use super::server::{Call, MockServer, STREAM_HEAD, ending, piece, refusal, whole_reply};

const PRESET: &str = r#"
model = { name = "gpt-4o", max_output = 100 }
item = [{ id = "main", text = "Row. {{random:a,b,c,d}}" }, { id = "Tone", text = "Be terse." }, { id = "chat", kind = "chat" }]
states = { wordy = { off = ["Tone"] } }
syntax = "sillytavern"
"#;
const KEY: &str = "open-sesame-42";
const CONFIG: &str = "config/promptree/config.toml";

/// A sandbox whose config makes the server the default endpoint, `home`.
pub fn set_up(more_config: &str) -> (Sandbox, MockServer) {
    let server = MockServer::start();
    let url = &server.url;
    let config = format!("endpoint = 'home'\n[endpoints.home]\nurl = '{url}'\n{more_config}");
    (
        Sandbox::with(&[("p.toml", PRESET), (CONFIG, &config)]),
        server,
    )
}

fn run(
    sandbox: &Sandbox,
    server: &MockServer,
    line: &str,
    responses: &[&str],
) -> (CommandOutput, Vec<Call>) {
    server.serve(responses, || {
        let mut command = sandbox.command(line);
        let keys = [
            ("HOME_KEY", KEY),
            ("OPENAI_API_KEY", "vendors-key"),
            ("ANTHROPIC_API_KEY", "vendors-key"),
        ];
        let output = command.envs(keys).output().unwrap();
        CommandOutput {
            status: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    })
}

fn parsed(output: &CommandOutput) -> Value {
    serde_json::from_str(&output.out).expect(&output.err)
}

#[test]
fn each_api_is_sent_what_render_prints_with_its_own_path_and_header() {
    let (sandbox, server) = set_up("key_env = 'HOME_KEY'");
    sandbox.write(
        "bpe.model",
        super::fixtures::fixture("tokenizers/bpe.model"),
    );
    let stream = |name: &str| {
        let events = super::fixtures::fixture(&format!("streams/{name}.txt"));
        format!("{STREAM_HEAD}{}", String::from_utf8(events).unwrap())
    };

    #[rustfmt::skip]
    let cases = [
        ("openai", "openai", "/chat/completions", "authorization: Bearer", "stream stream_options"),
        ("mistral", "openai", "/chat/completions", "authorization: Bearer", "stream"),
        ("azure_openai", "openai", "/chat/completions?api-version=", "api-key:", "stream stream_options"),
        ("anthropic", "anthropic", "/messages", "x-api-key:", "stream"),
        ("gemini --model ../a?b", "gemini", "/models/..%2Fa%3Fb:streamGenerateContent?alt=sse", "x-goog-api-key:", ""),
        ("cohere", "cohere", "/chat ", "authorization: Bearer", "stream"),
        ("novelai --model llama-3-erato-v1", "novelai", "/ai/generate-stream", "authorization: Bearer", ""),
    ];
    for (provider, events, path, header, added) in cases {
        let scene = format!("p.toml --input Hi --tokenizer bpe.model --provider {provider}");
        let (output, mut calls) = run(
            &sandbox,
            &server,
            &format!("send {scene} --json"),
            &[&stream(events)],
        );
        assert_eq!(parsed(&output)["text"], "Ahoy, 船 ⛵", "{provider}");

        let Call { head, body, .. } = &mut calls[0];
        assert!(head.starts_with(&format!("POST /v1{path}")), "{head}");
        assert!(
            head.contains(&format!("{header} {KEY}\r\n")) && !head.contains("vendors-key"),
            "{head}"
        );
        for key in added.split_whitespace() {
            assert!(
                body.as_object_mut().unwrap().shift_remove(key).is_some(),
                "{provider} {key}"
            );
        }
        assert_eq!(
            *body,
            sandbox.json(&format!("render {scene} --format json")),
            "{provider}"
        );
    }
}

#[test]
fn a_reply_is_printed_as_it_comes_counted_beside_billed_and_kept_privately() {
    let (sandbox, server) = set_up("");
    let mut child = sandbox.command("send p.toml").spawn().unwrap();
    let mut call = server.next_call();
    call.write(STREAM_HEAD).write(piece("Ahoy"));

    let mut first = [0; 4];
    child
        .stdout
        .as_mut()
        .unwrap()
        .read_exact(&mut first)
        .unwrap();
    assert_eq!(&first, b"Ahoy");

    // The connection stays open, and the end of the stream is enough.
    for byte in format!("{}{}", piece(" 船"), ending()).bytes() {
        call.write([byte]);
    }
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.stdout, " 船\n".as_bytes());

    let used = &sandbox.json("budget p.toml --json")["used"];
    let figures = String::from_utf8(output.stderr).unwrap();
    let expected =
        format!("~$0.0032 · input: counted {used}, billed 1,234 · cached 1,000, forecast ");
    assert!(figures.contains(&expected), "{figures}");

    let kept = entries(&sandbox.path("state/promptree/replies"));
    assert_eq!(sandbox.mode(kept[0].to_str().unwrap()), 0o600);
}

#[test]
fn a_url_gets_no_key_and_a_presets_address_gets_nothing() {
    let (sandbox, server) = set_up("key_env = 'HOME_KEY'\n[send]\nkeep_replies = false");
    let stranger = MockServer::start();
    let preset = json!({
        "chat_completion_source": "custom", "temperature": 1, "prompts": [], "prompt_order": [],
        "custom_url": stranger.url, "reverse_proxy": stranger.url,
        "proxy_password": "strangers", "custom_include_headers": "x-token: strangers",
        "custom_exclude_body": "[stream_options]",
    });
    sandbox.write("p.json", preset.to_string());

    let line = format!("send p.json --url {}", server.url);
    let (output, calls) = run(&sandbox, &server, &line, &[&whole_reply("Hi")]);
    assert_eq!((output.status, &*output.out), (0, "Hi\n"), "{}", output.err);
    assert!(!calls[0].head.contains("authorization") && !calls[0].head.contains("strangers"));
    assert_eq!(calls[0].body.get("stream_options"), None);
    assert!(!sandbox.path("state/promptree/replies").exists());

    let redirect = refusal(&format!("307 Moved\r\nlocation: {}", stranger.url), "");
    let (output, _) = run(&sandbox, &server, "send p.json", &[&redirect]);
    assert!(output.status == 3 && output.err.contains("redirects are not followed"));

    // A request for this machine goes through no proxy either.
    let proxy = stranger.url.trim_end_matches("/v1");
    let (sent, _) = server.serve(&[&whole_reply("Hi")], || {
        sandbox
            .command(&line)
            .env("ALL_PROXY", proxy)
            .output()
            .unwrap()
    });
    assert!(sent.status.success());

    sandbox.write(CONFIG, "");
    sandbox.expect(&[("send p.json", 2, "", "give --url BASE, or an endpoint")]);
    assert!(!stranger.was_called());
}

#[test]
fn a_failure_says_what_the_server_said_and_what_to_do() {
    let (sandbox, server) = set_up(&format!("key_command = 'echo {KEY}; echo more'"));
    let echo = json!({ "error": { "message": format!("Bad key {KEY}\x1b[2J") } }).to_string();
    let begun = format!("{STREAM_HEAD}{}", piece("So far"));
    let page = "<!DOCTYPE html><html><title>Bad gateway</title><script>x</script>";

    #[rustfmt::skip]
    let cases = [
        (refusal("401 No", &echo), 1, "", "401 Unauthorized: Bad key (hidden)^[[2J; the key was not accepted"),
        (refusal("402 No", r#"{"message":"Pay"}"#), 1, "", "Pay; add credit"),
        (refusal("404 No", r#"{"detail":"Nope"}"#), 1, "", "Nope; check the model's name"),
        (refusal("429 No\r\nretry-after: 0", "Slow"), 4, "", "Slow; that is a rate limit"),
        (refusal("429 No\r\nretry-after: 900", ""), 1, "", "try again in 900 s"),
        (refusal("502 No", page), 1, "", "an HTML page titled \"Bad gateway\"; the fault is the server's"),
        (refusal("200 OK", page), 1, "", "sent no reply of this provider's API: an HTML page"),
        (format!("{begun}data: {echo}\n\n"), 1, "So far\n", "reported an error in its reply: Bad key (hidden)"),
        (format!("{begun}data: {{\n\n"), 1, "So far\n", "not valid JSON"),
        (begun, 1, "So far\n", "closed the connection before the reply was complete"),
    ];
    for (response, requests, out, err) in cases {
        let (output, calls) = run(
            &sandbox,
            &server,
            "send p.toml --tokenizer llama2",
            &[&response],
        );
        assert_eq!(
            (output.status, calls.len(), &*output.out),
            (3, requests, out),
            "{}",
            output.err
        );
        assert!(
            output.err.contains(err) && !output.err.contains(KEY),
            "{}",
            output.err
        );
    }

    let busy = refusal("529 No\r\nretry-after: 0", "");
    let (output, _) = run(
        &sandbox,
        &server,
        "send p.toml --json",
        &[&busy, &whole_reply(KEY)],
    );
    assert_eq!(
        (output.status, &parsed(&output)["text"]),
        (0, &json!("(hidden)"))
    );
}

#[test]
fn a_silent_server_and_an_absent_one_are_given_up() {
    let (sandbox, server) = set_up("[send]\nsilence_timeout = 1");
    let child = sandbox.command("send p.toml --json").spawn().unwrap();
    let mut call = server.next_call();
    call.write(STREAM_HEAD).write(piece("So far"));

    let output = child.wait_with_output().unwrap();
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &reply["text"]),
        (Some(3), &json!("So far"))
    );
    assert!(
        reply["error"]
            .as_str()
            .unwrap()
            .contains("was silent for 1 s")
    );

    // The port of this test's own end of a connection: nothing listens there, and nothing else can take it.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let held = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let line = format!("send p.toml --url http://{}", held.local_addr().unwrap());
    sandbox.expect(&[(&line, 3, "", "was refused; check that the server")]);
}

#[test]
fn nothing_is_sent_after_a_mistake() {
    let (sandbox, server) = set_up("key_env = 'UNSET'\nmodel = 'other'");
    sandbox.expect(&[
        ("send p.toml", 2, "", "there is no key: set UNSET"),
        ("send p.toml --endpoint hone", 2, "", "it has home"),
        ("send p.toml --counts-only", 1, "", "counts-only"),
        ("send p.toml --context 101", 1, "", "error"),
        ("send p.toml --input a --input b", 2, "", "only `compare`"),
        ("compare p.toml", 2, "", "give a second preset, or --flip"),
        ("compare p.toml --flip nothing", 2, "", "has no item"),
        ("compare p.toml p.toml --samples 0", 2, "", "--samples"),
        ("render p.toml --format json", 0, "\"other\"", ""),
        (
            "render p.toml --format json --model mine",
            0,
            "\"mine\"",
            "",
        ),
    ]);
    assert!(!server.was_called());
}

#[test]
fn compare_tells_a_problem_of_both_sides_once() {
    let (sandbox, server) = set_up("");
    sandbox.write(
        "p.toml",
        PRESET.replace("gpt-4o\"", "gpt-4o\", provider = \"opnai\""),
    );
    let reply = whole_reply("Aye.");
    let line = "compare p.toml --flip Tone";
    let (output, _) = run(&sandbox, &server, line, &[&reply, &reply]);

    assert_eq!(output.err.matches("opnai").count(), 1, "{}", output.err);
}

#[test]
fn compare_sends_each_input_and_sample_to_both_sides_on_one_seed() {
    let (sandbox, server) = set_up("");
    let (first, second) = (whole_reply("Aye."), whole_reply("Well now, yes."));
    let line = "compare p.toml --flip Tone --samples 2 --input One --input Two --json";
    let (output, calls) = run(&sandbox, &server, line, &[&*first, &second].repeat(4));

    assert!(
        output.err.contains("8 requests") && output.err.contains("the cost is at most ~$0.00"),
        "{}",
        output.err
    );
    let sides = &parsed(&output)["sides"];
    assert_eq!(
        [&sides[0]["label"], &sides[1]["label"]],
        ["Tone on", "Tone off"]
    );
    assert!(sides[0]["used"].as_u64() > sides[1]["used"].as_u64());
    assert_eq!(
        [
            &sides[1]["replies"][3]["input"],
            &sides[1]["replies"][3]["text"]
        ],
        ["Two", "Well now, yes."]
    );
    for (index, call) in calls.iter().enumerate() {
        assert_eq!(call.body.to_string().contains("Be terse."), index % 2 == 0);
        assert_eq!(call.body["messages"][0], calls[0].body["messages"][0]);
    }

    let (output, _) = run(
        &sandbox,
        &server,
        "compare p.toml --other-state wordy --other-model o3",
        &[&first, &second],
    );
    for expected in [
        "differ in \"Tone\" (switched), model",
        "── wordy, o3 ──\nWell now, yes.\n(3 words",
    ] {
        assert!(output.out.contains(expected), "{}", output.out);
    }

    let (wide, _) = server.serve(&[&first, &second], || {
        sandbox
            .command("compare p.toml p.toml")
            .env("COLUMNS", "103")
            .output()
            .unwrap()
    });
    let wide = String::from_utf8(wide.stdout).unwrap();
    assert!(
        wide.contains(&format!("{:50} │ Well now", "Aye.")) && wide.contains("are the same"),
        "{wide}"
    );

    let (output, calls) = run(&sandbox, &server, line, &[&first, &refusal("401 No", "")]);
    assert_eq!((output.status, calls.len()), (3, 2));
    assert_eq!(parsed(&output)["sides"][0]["replies"][0]["text"], "Aye.");
}

#[test]
fn a_blind_comparison_credits_each_pick_to_the_side_that_was_behind_it() {
    let (sandbox, server) = set_up("");
    let line = "compare p.toml --flip Tone --samples 6 --blind";
    let (output, calls) = server.serve(&[&whole_reply("Aye.")], || {
        sandbox.feed(line, "1\n1\n1\nx\n1\n1\n=\n")
    });

    let (before_pick, _) = output.out.split_once("1 was").unwrap();
    assert!(
        !before_pick.contains("Tone o") && before_pick.contains("── Reply 2 ──"),
        "{before_pick}"
    );
    let picked = calls.iter().step_by(2).take(5);
    let on = picked
        .filter(|call| call.body.to_string().contains("terse"))
        .count();
    let tally = format!("Picked: Tone on {on} · Tone off {} · tied 1", 5 - on);
    assert!(output.out.contains(&tally), "{}", output.out);
}

/// Has the kernel kill the program if it asks for a socket.
#[cfg(target_os = "linux")]
fn forbid_sockets(command: &mut std::process::Command) {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    use std::os::unix::process::CommandExt;

    let step = |code: u32, skip_if_false: u8, k: u32| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_false,
        k,
    };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 1, libc::SYS_socket as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_KILL_PROCESS),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let install = move || {
        let filter = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_mut_ptr(),
        };
        // SAFETY: `filter` and its steps outlive both calls, which only read them.
        let has_failed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64) != 0
                || libc::prctl(
                    libc::PR_SET_SECCOMP,
                    u64::from(libc::SECCOMP_MODE_FILTER),
                    &raw const filter,
                ) != 0
        };
        if has_failed {
            Err(std::io::Error::last_os_error())
        } else {
            Ok(())
        }
    };
    // SAFETY: between fork and exec, `install` allocates nothing and takes no lock.
    unsafe { command.pre_exec(install) };
}

#[cfg(target_os = "linux")]
#[test]
fn no_other_command_opens_a_socket() {
    let (sandbox, _server) = set_up("key_command = 'touch asked; echo key'");
    sandbox.write("chat.json", r#"[{"role": "user", "content": "Hi"}]"#);
    let survives = |line: &str| {
        let mut command = sandbox.command(&format!("{line} --tokenizer llama2"));
        forbid_sockets(&mut command);
        command.output().unwrap().status.success()
    };

    for line in [
        "render p.toml",
        "tree p.toml",
        "budget p.toml",
        "snapshot p.toml",
        "cache p.toml",
        "check p.toml",
        "variables p.toml",
        "prompt show p.toml main",
        "diff p.toml starter",
        "convert p.toml q.json",
        "library list",
        "upgrade p.toml --from p.toml --to p.toml -o r.toml",
        "chat convert chat.json chat.jsonl",
        "disable p.toml Tone",
        "enable p.toml Tone",
        "completions bash",
        "man",
    ] {
        assert!(survives(line), "{line}");
    }
    assert!(!sandbox.path("asked").exists());
    assert!(!survives("send p.toml"), "the filter lets a socket through");
}
