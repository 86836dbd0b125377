//! Redaction as its callers see it. Secrets are assembled at run time, so scanners find none here.

use std::borrow::Cow;

use hermes_core::redact::{MARKER, holds_secret, redact};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ALPHANUMERIC: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const HEX: &str = "0123456789abcdef";

fn noise(alphabet: &str, length: usize) -> String {
    let mut state = length as u64;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        char::from(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()])
    };
    (0..length).map(|_| next()).collect()
}

fn github_token() -> String {
    format!("ghp_{}", noise(ALPHANUMERIC, 36))
}

/// Checks that exactly the secret goes, in plain text and inside a JSON string.
#[track_caller]
fn assert_redacts(template: &str, secret: &str) {
    let text = template.replace('§', secret);
    let expected = template.replace('§', MARKER);
    assert_eq!(redact(&text), expected);
    assert!(holds_secret(&text) && !holds_secret(&expected), "{text}");
    let escaped = |text: &str| serde_json::json!(format!("log\n{text}\nend")).to_string();
    assert_eq!(redact(&escaped(&text)), escaped(&expected));
}

#[test]
fn removes_vendor_tokens_wherever_they_stand() {
    let tokens = [
        github_token(),
        format!("ghp_{}", "a".repeat(36)),
        format!("glpat-{}", noise(ALPHANUMERIC, 20)),
        format!("AKIA{}", noise("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16)),
        format!("AIza{}", noise(ALPHANUMERIC, 35)),
        format!("npm_{}", noise(ALPHANUMERIC, 36)),
        format!("sk_live_{}", noise(ALPHANUMERIC, 24)),
        format!("sk-ant-api03-{}AA", noise(ALPHANUMERIC, 93)),
        format!("sk-proj-{}", noise(ALPHANUMERIC, 48)),
        format!("sk-{}", noise(HEX, 32)),
    ];
    for token in tokens {
        for template in ["§", "use § for now", "请用§登录", "one\ntwo\n§\nthree", "X=\"§\""]
        {
            assert_redacts(template, &token);
        }
    }
}

#[test]
fn sees_through_invisible_characters() {
    let token: String = github_token().chars().flat_map(|c| ['\u{200b}', c]).skip(1).collect();
    assert_redacts("use § now", &token);
}

#[test]
fn removes_passwords_by_their_context() {
    for template in [
        "DB_PASSWORD=§ ./run",
        "export PGPASSWORD='§'",
        "  password: §",
        "**Password:** §",
        r#"{"user": "bo", "password": "§"}"#,
        "Server=db;Pwd=§;User Id=bo",
        "https://db.example/?password=§&user=bo",
        "postgres://bo:§@db.example:5432/app",
        "redis://:§@cache",
        "mysql -u root -p§ app",
        "sshpass -p § ssh -p 22 bo@host",
        "docker login -u bo -p § registry.example",
        "redis-cli -a § ping",
        "curl -u bo:§ https://api.example",
        "deploy --password § --force",
        "the password is §, try again",
        "The password for the staging database is §.",
        "my password is \"§\" I think",
        "数据库密码是§，别外传",
        "密码：§",
        "把密码改成 § 再试",
    ] {
        for password in ["hunter2", "swordfish", "Tr0ub4dor&3", "p@ss/w0rd!", "123456"] {
            assert_redacts(template, password);
        }
    }
    for password in ["abc", "blue.horse", "a(b1", "ADMIN_123", "yours4ever"] {
        for template in ["DB_PASSWORD=§", "mysql -p§ app", "deploy --password § now"] {
            assert_redacts(template, password);
        }
    }
    assert_redacts("password = \"§\"", "correct horse \\\" staple");
    assert_redacts("log in with password § please", "hunter2");
}

#[test]
fn removes_tokens_by_their_context() {
    for template in [
        "cli --token § sync",
        "cli --api-key=§",
        "Authorization: Bearer §",
        "curl -H 'Authorization: Basic §' localhost",
        r#"{"Authorization": "token §"}"#,
        "X-Api-Key: §",
        "aws configure set aws_secret_access_key §",
        "Cookie: theme=dark; sid=§; lang=en",
        "client_secret: §",
        "the api key is §.",
        "令牌是§",
        "token 是 §",
    ] {
        for token in [noise(HEX, 32), noise(ALPHANUMERIC, 24), noise(ALPHANUMERIC, 3000)] {
            assert_redacts(template, &token);
        }
    }
}

#[test]
fn removes_a_secret_near_its_name_in_any_syntax() {
    for template in [
        "<password>§</password>",
        "<db:Password><![CDATA[§]]></db:Password>",
        "<key>AdminPassword</key>\n<string>§</string>",
        r#"<add key="DbPassword" value="§" />"#,
        r#"{"name": "DB_PASSWORD", "value": "§"}"#,
        "- name: DB_PASSWORD\n  value: §",
        "password: |\n  §",
        "os.getenv('DB_PASSWORD', '§')",
        "os.environ.get(\"DB_PASSWORD\", default=\"§\")",
        "process.env.DB_PASS || '§'",
        "ENV['DB_PASSWORD'] ?? \"§\"",
        "define('DB_PASSWORD', '§');",
        "#define WIFI_PASSWORD \"§\"",
        "db.setPassword(\"§\");",
        "const PASSWORD: &str = \"§\";",
        "var password string = \"§\"",
        "ENV DB_PASSWORD §",
        "DB_PASSWORD_PROD=§",
        "requirepass §",
        "CREATE ROLE app WITH PASSWORD '§';",
        "ALTER USER app IDENTIFIED WITH mysql_native_password BY '§';",
    ] {
        for secret in ["Tr0ub4dor3", &noise(HEX, 32), &noise(ALPHANUMERIC, 24)] {
            assert_redacts(template, secret);
        }
    }
    for template in ["<password>§</password>", "ALTER USER app IDENTIFIED BY '§';"] {
        assert_redacts(template, "swordfish");
    }
    assert!(!redact("${DB_PASSWORD:-Tr0ub4dor3}").contains("Tr0"));
}

#[test]
fn removes_random_values_from_names_urls_cookies_and_webhooks() {
    for template in [
        "PAYMENTS_KEY=§",
        "key: §",
        "mapsKey = '§'",
        "headers.set('X-Auth', '§')",
        "let api_token: String = \"§\".into();",
        "https://§@git.example/a.git",
        "https://§:@git.example/a.git",
        "https://files.example/a?sv=1&sig=§&se=2",
        "https://hooks.chat.example/services/T01/B02/§",
        "https://chat.example/api/webhooks/1234/§.",
        "curl -b 'theme=dark; shop=§' localhost",
        "connect.sid=§",
    ] {
        for token in [noise(HEX, 32), noise(ALPHANUMERIC, 24)] {
            assert_redacts(template, &token);
        }
    }
}

#[test]
fn removes_private_keys_whole_or_in_part() {
    let armour = |edge: &str| format!("-----{edge} RSA PRIVATE {}-----", "KEY");
    let body = format!("{}\n{}\nAb3=", noise(ALPHANUMERIC, 64), noise(ALPHANUMERIC, 63));
    let numbered = body.replace('\n', "\n    12\t");
    for key in [
        format!("{}\n{body}\n{}", armour("BEGIN"), armour("END")),
        format!("{}\n{numbered}\n{}", armour("BEGIN"), armour("END")),
        format!("{}\n{body}", armour("BEGIN")),
        format!("{body}\n{}", armour("END")),
    ] {
        assert_redacts("the file:\n§\nand that is all", &key);
    }
    assert!(!holds_secret(&format!("the file starts with {}, as it should", armour("BEGIN"))));
}

#[test]
fn leaves_look_alikes_alone() {
    for text in [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "session 550e8400-e29b-41d4-a716-446655440000",
        "max_tokens=100 MAX_TOKEN=4096 eos_token=\"<|end|>\"",
        "permissions:\n  id-token: write",
        "the token policy and the password policy",
        "mkdir -p x && ssh -p 2222 host && mysql -u root -p app",
        "docker run --name mysql -p3306:3306 mysql",
        "docker login --password-stdin; pass the --password flag",
        "the password is wrong. The password is stored in the vault. The password was rotated.",
        "密码是必填项，密码错误",
        "PWD=/home/bo/app",
        "http://localhost:5173/@vite/client and ssh://git@host:22/repo",
        "password: string; token: Option<String>, subjectToken: VerifiedSubjectToken",
        "connect(password=password, token=os.environ[\"TOKEN\"])",
        "const password = form.password.value;",
        "if password == other {",
        "\"password\": \"Enter your password\"",
        "api_key_env = \"OPENAI_API_KEY\"",
        "pip install sk-learn-contrib-extras-for-everyone task-0123456789abcdef0123456789",
        "Authorization: Bearer tokens are checked first",
        "echo ${GITHUB_TOKEN:-} ${DB_PASSWORD:?unset}",
        "fields = ['password', 'username', 'address2']",
        "<label>Password</label><input type=\"password\" id=\"field12\">",
        "\"sessionId\": \"550e8400-e29b-41d4-a716-446655440000\"",
        "the token was fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
        "https://git.example/blob/3f786850e387550fdab836ed7e6dc881de23001b/hooks/a",
        "https://git.example/token-action/commit/3f786850e387550fdab836ed7e6dc881de23001b",
        "PASSWORD_FILE=secrets/db1.txt and src/password.test2.ts",
        "send `Authorization: Bearer` and no `subject_token`",
    ] {
        assert!(matches!(redact(text), Cow::Borrowed(same) if same == text), "{}", redact(text));
    }
}

#[test]
fn stand_ins_are_not_secrets() {
    for template in [
        "DB_PASSWORD=§",
        "API_KEY=\"§\"",
        "mysql -p§ app",
        "cli --token §",
        "curl -u bo:§ -H \"Authorization: Bearer §\"",
        "postgres://bo:§@db/app",
        "the password is §.",
        "密码是§",
    ] {
        for stand_in in
            [MARKER, "<placeholder>", "<db password>", "$DB_PASS", "${S3_KEY}", "$(pass db)", "***"]
        {
            let text = template.replace('§', stand_in);
            assert!(!holds_secret(&text), "{text}");
        }
    }
}

#[test]
fn misses_nothing_in_megabytes() {
    // More findings than `redact-secret` accepts by default.
    let line = |token: &str| format!("used {token}\n").repeat(51_000);
    assert!(redact(&line(&github_token())) == line(MARKER));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn settles_and_keeps_what_precedes(pieces in prop::collection::vec(prop_oneof![
        4 => prop::sample::select(vec![
            "password", "TOKEN", "Authorization", "Cookie", "Bearer ", "密码", "是", " is ", "=", ":",
            " ", "\n", "\\n", "\\", "\"", "'", "“", "”", "://", "@", "--", "mysql -p", "curl -u ",
            "sk-", "-----BEGIN ", "-----END ", "PRIVATE KEY", "-----", MARKER, "é", "\u{200b}",
        ]).prop_map(String::from),
        1 => "[a-zA-Z0-9]{1,40}",
        1 => ".{0,3}",
    ], 0..30)) {
        let text = format!("Kept.{}\n{}", " ".repeat(200), pieces.concat());
        let once = redact(&text);
        prop_assert!(once.starts_with("Kept."));
        prop_assert!(!holds_secret(&once));
        prop_assert_eq!(holds_secret(&text), once != text);
    }
}
