from perform.live.conductor.process import serve

serve()
