//! Splits a command into arguments. Unlike POSIX splitting, it keeps the backslashes of Windows paths.

use crate::error::{Error, Result};

pub(super) fn split(command: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = command.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some('"'), '\\') if characters.next_if_eq(&'"').is_some() => {
                word.get_or_insert_default().push('"');
            }
            (Some(open), _) if character == open => quote = None,
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (None, '|' | '&' | ';' | '<' | '>') => {
                return Err(Error::Invalid(format!(
                    "There is no shell to interpret `{character}`. Send one command at a time, and quote the character if it is text."
                )));
            }
            (None, _) if character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    if let Some(quote) = quote {
        return Err(Error::Invalid(format!(
            "The command has an unclosed {quote}. Close it, or pass the arguments as an array in `args`."
        )));
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn quotes_group_words_and_backslashes_survive() {
        let words = split(r#" a  "b c" --d='e "f"' "" sub\dir "say \"hi\" & go" "#).unwrap();
        assert_eq!(words, ["a", "b c", r#"--d=e "f""#, "", r"sub\dir", r#"say "hi" & go"#]);
    }
}
