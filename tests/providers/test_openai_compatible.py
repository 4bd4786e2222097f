async def test_a_configured_server_answers_with_its_key(claw, model_server):
    model_server.script = ["Hello there."]
    async with claw.run(scripted=False) as chat:
        outcome = await chat.ask("hi")
    assert (outcome.reply.text, outcome.model) == ("Hello there.", "test/main")
    assert model_server.requests[0].headers["authorization"] == "Bearer sk-test-0123456789"
